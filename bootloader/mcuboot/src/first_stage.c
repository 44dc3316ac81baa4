/*
 * MCUboot's half of a trial under the first stage. <hbs/stage.h> decides.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <string.h>

#include <cmsis_core.h>

#include <bootutil/bootutil_log.h>
#include <hbs/stage.h>

#include "../../first-stage/src/layout.h"
#include "../trust/trust.h"
#include "first_stage.h"

BOOT_LOG_MODULE_DECLARE(mcuboot);

static int read_flash(void *context, size_t offset, void *out, size_t size)
{
	memcpy(out, (const void *)(STAGE_FLASH + offset), size);
	return 0;
}

static const struct hbs_stage stage = {.read = read_flash, STAGE_AREAS};

bool hbs_first_stage_confirmed(void)
{
	return !hbs_stage_on_trial(&stage, &hbs_mcuboot_trust.store);
}

void hbs_first_stage_keep(void)
{
	bool on_trial = !hbs_first_stage_confirmed();
	hbs_result result = hbs_stage_keep(&stage, &hbs_mcuboot_trust.store);

	if (result != HBS_OK) {
		BOOT_LOG_ERR("The bootloader's version is not stored: %s", hbs_result_text(result));
	} else if (on_trial) {
		BOOT_LOG_INF("The new bootloader is kept");
	}
	if (on_trial) {
		/* Only a reset stops the first stage's watchdog. After an error it is the next
		 * attempt. */
		NVIC_SystemReset();
	}
}
