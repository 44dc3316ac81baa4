/*
 * Judges an upload as the next boot will. That boot first stores the list that the running image
 * carries, so this does the same to a copy of the store in RAM.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "upload.h"

#include <string.h>

#include <zephyr/dfu/mcuboot.h>
#include <zephyr/kernel.h>

#include <hbs/stage.h>
#include <hbs/trust.h>

#include "area.h"

#define ERASED 0xFF

static uint8_t banks[2 * HBS_STORE_RECORD_SIZE];
static struct hbs_trust trust;
static K_MUTEX_DEFINE(in_use);

static int read_copy(void *context, size_t offset, void *out, size_t size)
{
	memcpy(out, &banks[offset], size);
	return 0;
}

static int program_copy(void *context, size_t offset, const void *data, size_t size)
{
	memcpy(&banks[offset], data, size);
	return 0;
}

static int erase_copy(void *context, size_t offset, size_t size)
{
	memset(&banks[offset], ERASED, size);
	return 0;
}

static const struct hbs_flash copy = {
	.read = read_copy,
	.program = program_copy,
	.erase = erase_copy,
	.bank_size = HBS_STORE_RECORD_SIZE,
};

static hbs_result open_copy(void)
{
	const struct hbs_source store = hbs_area_source(PARTITION_ID(trust_partition));

	for (size_t bank = 0; bank < 2; bank++) {
		if (store.size == 0 ||
		    store.read(store.context, bank * HBS_STORE_BANK_SIZE,
			       &banks[bank * HBS_STORE_RECORD_SIZE], HBS_STORE_RECORD_SIZE) != 0) {
			return HBS_ERROR_READ;
		}
	}
	return hbs_store_open(&trust.store, &copy);
}

static void rehearse_next_boot(void)
{
	/* An upload takes the place of the image that a trial would go back to. */
	const struct hbs_installed running[] = {
		{
			.role = HBS_ROLE_IMAGE(0),
			.confirmed = HBS_CONFIRMED,
			.image = hbs_area_source(boot_fetch_active_slot()),
		},
#if HBS_HAS_PARTITION(first_stage_partition)
		{
			.role = HBS_ROLE_BOOTLOADER,
			.confirmed = HBS_CONFIRMED,
			.image = hbs_area_source(PARTITION_ID(boot_partition)),
		},
#endif
	};

	/* If this stores nothing, neither will the bootloader. */
	(void)hbs_trust_settle(&trust, running, ARRAY_SIZE(running));
}

static uint32_t role_of(uint8_t area_id)
{
#if HBS_HAS_PARTITION(slot3_partition)
	if (area_id == PARTITION_ID(slot3_partition)) {
		return HBS_ROLE_IMAGE(1);
	}
#endif
#if HBS_HAS_PARTITION(slot5_partition)
	if (area_id == PARTITION_ID(slot5_partition)) {
		return HBS_ROLE_IMAGE(2);
	}
#endif
	return HBS_ROLE_IMAGE(0);
}

static hbs_result judge(uint32_t role, const struct image_header *header, const uint8_t *digest,
			const struct hbs_source *image)
{
	uint8_t hashed_header[HBS_HEADER_SIZE];
	const struct hbs_candidate candidate = {
		.location.header = (const uint8_t *)header,
		.slot_kind = HBS_SLOT_STAGING,
		.digest = digest,
		.tlvs = *image,
	};

#if HBS_HAS_PARTITION(first_stage_partition)
	/* The first stage takes it before MCUboot can store any list. */
	if (hbs_is_bootloader((const uint8_t *)header)) {
		struct hbs_source room = *image;

		room.size = MIN(room.size, DT_REG_SIZE(DT_NODELABEL(boot_partition)));
		return hbs_stage_check_update(&trust, &room);
	}
#endif
	rehearse_next_boot();
	if (digest != NULL) {
		return hbs_trust_boot_check(&trust, role, &candidate, NULL);
	}
	return hbs_trust_image_verify(&trust, role, image, hashed_header);
}

hbs_result hbs_trust_check_upload(uint8_t area_id, const struct image_header *header,
				  const uint8_t *digest, const struct hbs_source *image)
{
	(void)k_mutex_lock(&in_use, K_FOREVER);

	hbs_result result = open_copy();

	if (result == HBS_OK) {
		result = judge(role_of(area_id), header, digest, image);
	}
	(void)k_mutex_unlock(&in_use);
	return result;
}
