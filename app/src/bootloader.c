/*
 * The version of MCUboot as the statistics group "bootloader", which stock SMP clients can read.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "bootloader.h"

#include <zephyr/dfu/mcuboot.h>
#include <zephyr/kernel.h>
#include <zephyr/stats/stats.h>
#include <zephyr/storage/flash_map.h>

/* Zephyr 4.4 renamed this macro, and warns of the old name. */
#if !defined(PARTITION_ID)
#define PARTITION_ID FIXED_PARTITION_ID
#endif

static struct version_stats {
	struct stats_hdr header;
	uint32_t major, minor, revision, build;
} group;

static const struct stats_name_map names[] = {
	{offsetof(struct version_stats, major), "major"},
	{offsetof(struct version_stats, minor), "minor"},
	{offsetof(struct version_stats, revision), "revision"},
	{offsetof(struct version_stats, build), "build"},
};

void report_bootloader(void)
{
	struct mcuboot_img_header header;
	const struct mcuboot_img_sem_ver *version = &header.h.v1.sem_ver;

	/* Only under a first stage is MCUboot an image with a header. */
	if (!DT_NODE_EXISTS(DT_NODELABEL(first_stage_partition)) ||
	    boot_read_bank_header(PARTITION_ID(boot_partition), &header, sizeof(header)) != 0) {
		return;
	}
	stats_init(&group.header, STATS_SIZE_32, ARRAY_SIZE(names), names, ARRAY_SIZE(names));
	group.major = version->major;
	group.minor = version->minor;
	group.revision = version->revision;
	group.build = version->build_num;
	printk("Bootloader: %u.%u.%u+%u\n", group.major, group.minor, group.revision, group.build);
	(void)stats_register("bootloader", &group.header);
}
