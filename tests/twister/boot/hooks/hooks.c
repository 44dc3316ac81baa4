/*
 * Hooks for MCUboot that a product might have. One of them is faulty on purpose.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <zephyr/sys/printk.h>

#include <bootutil/bootutil.h>
#include <flash_map_backend/flash_map_backend.h>
#include <sysflash/sysflash.h>

/* An image of this major version is started where it lies, whatever MCUboot makes of it. */
#define SKIPS_VALIDATION 99

static unsigned int feeds;

void mcuboot_watchdog_feed(void)
{
	feeds++;
}

static bool skips_validation(int area_id, struct boot_rsp *response)
{
	static struct image_header header;
	const struct flash_area *slot;

	if (flash_area_open(area_id, &slot) != 0 ||
	    flash_area_read(slot, 0, &header, sizeof(header)) != 0 ||
	    header.ih_ver.iv_major != SKIPS_VALIDATION) {
		return false;
	}
	response->br_hdr = &header;
	response->br_flash_dev_id = flash_area_get_device_id(slot);
	response->br_image_off = flash_area_get_off(slot);
	return true;
}

fih_ret boot_go_hook(struct boot_rsp *response)
{
	FIH_DECLARE(fih_rc, FIH_FAILURE);

	feeds = 0;
	FIH_CALL(boot_go, fih_rc, response);
	printk("The watchdog was fed %u times\n", feeds);

	if (skips_validation(FLASH_AREA_IMAGE_PRIMARY(0), response) ||
	    skips_validation(FLASH_AREA_IMAGE_SECONDARY(0), response)) {
		FIH_SET(fih_rc, FIH_SUCCESS);
	}
	FIH_RET(fih_rc);
}
