/*
 * bootutil_img_validate(), and the check before the jump. Both only fetch facts from MCUboot and
 * pass on the answer. <hbs/boot.h> decides.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <string.h>

#include <bootutil/bootutil_log.h>
#include <bootutil/crypto/sha.h>
#include <bootutil/fault_injection_hardening.h>
#include <bootutil/image.h>
#include <flash_map_backend/flash_map_backend.h>

#include <hbs/boot.h>
#include <hbs/keys.h>
#if defined(CONFIG_HBS_HAS_ENGINE)
#include <hbs/engine.h>
#endif

#include "../trust/trust.h"
#include "../updates/recorder.h"
#include "bootutil_priv.h"
#include "first_stage.h"
#include "lock.h"
#include "start_offset.h"

BOOT_LOG_MODULE_DECLARE(mcuboot);

#if !defined(MCUBOOT_VALIDATE_PRIMARY_SLOT)
#error "MCUboot would boot the primary slot without verifying it"
#endif

#if defined(MCUBOOT_SIGN_PURE) || IMAGE_HASH_SIZE != HBS_DIGEST_SIZE
#error "A hash-based signature covers the SHA-256 hash of the image, which MCUboot must compute"
#endif

_Static_assert(sizeof(struct image_header) == HBS_HEADER_SIZE, "the header has changed");

/* MCUboot's function (see rename.h): the hash, the security counter, any classical signature. */
extern __typeof__(bootutil_img_validate) hbs_mcuboot_img_validate;

static struct hbs_permit permit;

/*
 * Reads where MCUboot does: from the copy in RAM if the image was loaded there. A signature is read
 * piece by piece as it is verified, so this is also the place to feed the watchdog.
 */
static int read_image(void *context, size_t offset, void *out, size_t size)
{
	const struct image_tlv_iter *tlvs = context;

	MCUBOOT_WATCHDOG_FEED();
	return LOAD_IMAGE_DATA(tlvs->hdr, tlvs->fap, offset, out, size);
}

static uint32_t slot_kind(int image, const struct flash_area *fap)
{
#if defined(MCUBOOT_RAM_LOAD)
	return HBS_SLOT_RAM;
#elif defined(MCUBOOT_DIRECT_XIP) || defined(MCUBOOT_FIRMWARE_LOADER)
	return HBS_SLOT_IN_PLACE;
#elif defined(MCUBOOT_SINGLE_APPLICATION_SLOT)
	return HBS_SLOT_PRIMARY;
#else
	bool primary = flash_area_get_id(fap) == flash_area_id_from_multi_image_slot(image, 0);

	return primary ? HBS_SLOT_PRIMARY : HBS_SLOT_STAGING;
#endif
}

static __attribute__((noinline)) fih_ret judge(const struct hbs_candidate *candidate, int image,
					       const struct flash_area *fap)
{
	volatile hbs_result result = HBS_ERROR_SIGNATURE;
	FIH_DECLARE(fih_rc, FIH_FAILURE);

	/* MCUboot starts the first image, and that one starts any others. */
#if defined(CONFIG_BOOT_HBS_TRUST)
	result = hbs_trust_boot_check(&hbs_mcuboot_trust, HBS_ROLE_IMAGE(image), candidate,
				      image == 0 ? &permit : NULL);
	hbs_mcuboot_log_ignored_list();
#else
	result = hbs_boot_check(hbs_keys, hbs_key_count, candidate, image == 0 ? &permit : NULL);
#endif

	/* Success is computed from the result, so skipping the test below does not produce it. */
	FIH_SET(fih_rc, (FIH_SUCCESS ^ (int)(result ^ HBS_OK)));
	if (result != HBS_OK) {
		BOOT_LOG_ERR("The image was refused: %s", hbs_result_text(result));
		hbs_record_refusal(result, (const void *)candidate->location.header, fap);
		FIH_SET(fih_rc, FIH_FAILURE);
	}
	FIH_RET(fih_rc);
}

fih_ret bootutil_img_validate(struct boot_loader_state *state, struct image_header *hdr,
			      const struct flash_area *fap, uint8_t *tmp_buf, uint32_t tmp_buf_sz,
			      uint8_t *seed, int seed_len, uint8_t *out_hash START_OFFSET_PARAMETER)
{
	int image = state == NULL ? 0 : BOOT_CURR_IMG(state);
	uint8_t digest[HBS_DIGEST_SIZE] = {0};
	struct image_tlv_iter tlvs;
	struct hbs_candidate candidate = {
		.location = {(const uint8_t *)hdr, flash_area_get_device_id(fap),
			     flash_area_get_off(fap)},
		.slot_kind = slot_kind(image, fap),
		.loader_result = (uint32_t)FIH_FAILURE,
		.loader_success = (uint32_t)FIH_SUCCESS,
		.digest = digest,
		.tlvs = {.read = read_image, .context = &tlvs},
	};
	FIH_DECLARE(mcuboot_rc, FIH_FAILURE);
	FIH_DECLARE(fih_rc, FIH_FAILURE);

	FIH_CALL(hbs_mcuboot_img_validate, mcuboot_rc, state, hdr, fap, tmp_buf, tmp_buf_sz, seed,
		 seed_len, digest START_OFFSET_ARGUMENT);
	candidate.loader_result = (uint32_t)mcuboot_rc;
	if (out_hash != NULL) {
		memcpy(out_hash, digest, sizeof(digest));
	}

#if defined(MCUBOOT_RAM_LOAD)
	candidate.hashed_header = (const uint8_t *)(IMAGE_RAM_BASE + hdr->ih_load_addr);
#elif defined(MCUBOOT_SWAP_USING_OFFSET)
	tlvs.start_off = boot_get_state_secondary_offset(state, fap) + START_OFFSET;
#endif
	if (bootutil_tlv_iter_begin(&tlvs, hdr, fap, IMAGE_TLV_ANY, false) == 0) {
		candidate.tlvs.offset = tlvs.prot_end;
		candidate.tlvs.size = tlvs.tlv_end - tlvs.prot_end;
	}

	FIH_CALL(judge, fih_rc, &candidate, image, fap);

	/* Tested again, so that one skipped store above cannot drop the classical signature. */
	if (FIH_NOT_EQ(mcuboot_rc, FIH_SUCCESS)) {
		FIH_SET(fih_rc, FIH_FAILURE);
	}
	FIH_RET(fih_rc);
}

/* jump.h has main() call this. */
void hbs_mcuboot_require_permit(const struct boot_rsp *response)
{
	const struct hbs_location target = {(const uint8_t *)response->br_hdr,
					    response->br_flash_dev_id, response->br_image_off};
	volatile hbs_result result = HBS_ERROR_JUMP;

	result = hbs_boot_may_jump(&permit, &target);
	if (result != HBS_OK) {
		BOOT_LOG_ERR("The jump was refused: %s", hbs_result_text(result));
		FIH_PANIC;
	}
	/* Tested again, so that one skipped branch does not return. */
	while (result != HBS_OK) {
	}
#if defined(CONFIG_HBS_HAS_ENGINE)
	if (!hbs_engine_release()) {
		BOOT_LOG_WRN("The hash engine failed, so software took over");
	}
#endif
	hbs_first_stage_keep();
	hbs_mcuboot_lock();
}
