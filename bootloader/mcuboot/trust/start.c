/*
 * Opens the store, and stores a newer list, before MCUboot looks at an update or enters serial
 * recovery. So a revoked key cannot replace the image that revokes it. <hbs/trust.h> decides.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <bootutil/bootutil_log.h>
#include <mcuboot_config/mcuboot_config.h>

#include "area.h"
#include "trust.h"

BOOT_LOG_MODULE_DECLARE(mcuboot);

BUILD_ASSERT(MCUBOOT_IMAGE_NUMBER <= HBS_MAX_IMAGES, "a trust list knows no more images");

void os_heap_init(void);

void hbs_mcuboot_log_ignored_list(void)
{
	hbs_result result = hbs_mcuboot_trust.list_result;

	/* Every image goes on carrying a list that was stored long ago. */
	if (result != HBS_OK && result != HBS_ERROR_SERIAL) {
		BOOT_LOG_WRN("The image's trust list was ignored: %s", hbs_result_text(result));
	}
}

static void settle(void)
{
	struct hbs_installed installed[MCUBOOT_IMAGE_NUMBER + 1];
	size_t count = MCUBOOT_IMAGE_NUMBER;

#if defined(CONFIG_BOOT_HBS_FIRST_STAGE)
	installed[count++] = (struct hbs_installed){
		.role = HBS_ROLE_BOOTLOADER,
		.confirmed = hbs_first_stage_confirmed() ? HBS_CONFIRMED : 0,
		.image = hbs_area_source(PARTITION_ID(boot_partition)),
	};
#endif
	for (unsigned int choice = 0; hbs_mcuboot_installed(choice, installed); choice++) {
		hbs_result result = hbs_trust_settle(&hbs_mcuboot_trust, installed, count);

		if (result != HBS_OK) {
			BOOT_LOG_WRN("A newer trust list is not stored: %s",
				     hbs_result_text(result));
		}
	}
}

/* main() calls this in place of os_heap_init(). A classical signature may need that heap. */
void hbs_mcuboot_start(void)
{
	os_heap_init();

	if (hbs_mcuboot_open_store() != HBS_OK) {
		BOOT_LOG_ERR("There is no trust list, so nothing can boot");
		return;
	}
	settle();
	BOOT_LOG_INF("Trust list %u is in force", hbs_store_serial(&hbs_mcuboot_trust.store));
}
