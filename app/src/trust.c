/*
 * The trust list's serial as the statistics group "trust", which stock SMP clients can read.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "trust.h"

#include <zephyr/kernel.h>
#include <zephyr/stats/stats.h>

#include <hbs/update.h>

static struct {
	struct stats_hdr header;
	uint32_t serial;
} group;

static const struct stats_name_map names[] = {{sizeof(group.header), "serial"}};

void report_trust_list(void)
{
	if (!IS_ENABLED(CONFIG_HBS_TRUST)) {
		return;
	}
	stats_init(&group.header, STATS_SIZE_32, ARRAY_SIZE(names), names, ARRAY_SIZE(names));
	group.serial = hbs_trust_serial();
	printk("Trust list: serial %u\n", group.serial);
	(void)stats_register("trust", &group.header);
}
