/*
 * An application that can be updated over SMP.
 *
 * MCUmgr does the work in its own thread. An update runs on trial until a client confirms it, and
 * MCUboot reverts it at the next reset otherwise.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <zephyr/dfu/mcuboot.h>
#include <zephyr/kernel.h>
#include <zephyr/storage/flash_map.h>

#include "bootloader.h"
#include "refusal.h"
#include "trust.h"

/* Zephyr 4.4 renamed this macro, and warns of the old name. */
#if !defined(PARTITION_ID)
#define PARTITION_ID FIXED_PARTITION_ID
#endif

int main(void)
{
	struct mcuboot_img_header header;
	const struct mcuboot_img_sem_ver *version = &header.h.v1.sem_ver;
	int error = boot_read_bank_header(PARTITION_ID(slot0_partition), &header, sizeof(header));

	report_refusal();
	report_trust_list();
	report_bootloader();
	if (error != 0) {
		printk("Cannot read the image header: error %d\n", error);
		return error;
	}

	printk("Running version %u.%u.%u, %s\n", version->major, version->minor, version->revision,
	       boot_is_img_confirmed() ? "confirmed" : "on trial");
	return 0;
}
