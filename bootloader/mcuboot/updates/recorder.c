/*
 * Writes the record of a refusal. A start without one touches no RAM beyond MCUboot's own.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "recorder.h"

#include <mcuboot_config/mcuboot_config.h>
#include <zephyr/cache.h>

#include "record.h"

#define SLOTS_PER_IMAGE 2

void hbs_record_refusal(hbs_result cause, const struct image_header *header,
			const struct flash_area *area)
{
	struct hbs_record *record = (struct hbs_record *)HBS_RECORD_ADDRESS;
	const struct image_version *version = &header->ih_ver;
	struct hbs_refusal refusal = {
		.cause = cause,
		.version = {version->iv_major, version->iv_minor, version->iv_revision,
			    version->iv_build_num},
	};

	for (int i = 0; i < MCUBOOT_IMAGE_NUMBER * SLOTS_PER_IMAGE; i++) {
		refusal.image = i / SLOTS_PER_IMAGE;
		refusal.slot = i % SLOTS_PER_IMAGE;
		if (flash_area_id_from_multi_image_slot(refusal.image, refusal.slot) ==
		    flash_area_get_id(area)) {
			hbs_record_write(record, &refusal);
			(void)sys_cache_data_flush_range(record, sizeof(*record));
			return;
		}
	}
}
