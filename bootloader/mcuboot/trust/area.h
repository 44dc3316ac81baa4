/*
 * Zephyr's flash areas, in the form that the library reads. The bootloader and the application both
 * use this.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_TRUST_AREA_H
#define HBS_TRUST_AREA_H

#include <zephyr/storage/flash_map.h>

#include <hbs/hbs.h>

#if defined(CONFIG_MCUBOOT)
#include <mcuboot_config/mcuboot_config.h>
#endif

/* Zephyr 4.4 renamed these macros, and warns of the old names. */
#if !defined(PARTITION_ID)
#define PARTITION_ID FIXED_PARTITION_ID
#endif

#define HBS_HAS_PARTITION(label) DT_NODE_EXISTS(DT_NODELABEL(label))
#define HBS_STORE_BANK_SIZE      (DT_REG_SIZE(DT_NODELABEL(trust_partition)) / 2)

static inline int hbs_area_read(void *area, size_t offset, void *out, size_t size)
{
#if defined(CONFIG_MCUBOOT)
	/* Storing a list verifies every image. A reset in there would recur on each boot. */
	MCUBOOT_WATCHDOG_FEED();
#endif
	return flash_area_read(area, (off_t)offset, out, size);
}

/* All of an area, or nothing if it cannot be opened. Zephyr's areas need no closing. */
static inline struct hbs_source hbs_area_source(uint8_t id)
{
	const struct flash_area *area = NULL;
	size_t size = flash_area_open(id, &area) == 0 ? area->fa_size : 0;

	return (struct hbs_source){hbs_area_read, (void *)area, 0, size};
}

#endif /* HBS_TRUST_AREA_H */
