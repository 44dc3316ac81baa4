/*
 * The store of <hbs/store.h>, over trust_partition and Zephyr's flash driver.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <mcuboot_config/mcuboot_config.h>

#if defined(CONFIG_BOOT_HBS_LOCK)
#include <hbs/chip.h>
#endif

#include "area.h"
#include "trust.h"

struct hbs_trust hbs_mcuboot_trust;

static int program(void *area, size_t offset, const void *data, size_t size)
{
	return flash_area_write(area, (off_t)offset, data, size);
}

static int erase(void *area, size_t offset, size_t size)
{
	MCUBOOT_WATCHDOG_FEED();
	/* Unlike flash_area_erase(), this also clears memory that has no erase command. */
	return flash_area_flatten(area, (off_t)offset, size);
}

#if defined(CONFIG_BOOT_HBS_LOCK)
/* The lock before the jump closes it again. */
static int unprotect(void *context)
{
	const struct flash_area *area = context;

	return hbs_chip_open(area->fa_off, area->fa_size) ? 0 : -1;
}
#else
#define unprotect NULL
#endif

hbs_result hbs_mcuboot_open_store(void)
{
	static struct hbs_flash flash;

	flash = (struct hbs_flash){
		.read = hbs_area_read,
		.program = program,
		.erase = erase,
		.begin_writing = unprotect,
		.context = hbs_area_source(PARTITION_ID(trust_partition)).context,
		.bank_size = HBS_STORE_BANK_SIZE,
	};
	if (flash.context == NULL) {
		return HBS_ERROR_STORE;
	}
	return hbs_store_open(&hbs_mcuboot_trust.store, &flash);
}
