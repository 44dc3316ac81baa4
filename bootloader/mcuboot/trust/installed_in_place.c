/*
 * The installed image in direct-XIP, which can be in either slot.
 *
 * MCUboot tries one slot after the other until it finds a valid image. So a list may be stored if
 * the confirmed image in either passes under it, and the other need not pass. Anyone can upload to
 * a slot and mark it, so MCUboot's own validation must accept that image too.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <bootutil/bootutil_public.h>
#include <bootutil/fault_injection_hardening.h>
#include <bootutil/image.h>

#include "area.h"
#include "bootutil_priv.h"
#include "trust.h"

/* MCUboot passes over an image with one of these before it validates anything. */
#define UNRUNNABLE (IMAGE_F_NON_BOOTABLE | ENCRYPTIONFLAGS | COMPRESSIONFLAGS)

/* MCUboot's own function; see rename.h. In this mode it needs no state. */
extern __typeof__(bootutil_img_validate) hbs_mcuboot_img_validate;

static void describe(void *area, struct hbs_candidate *candidate)
{
	static struct image_header header;
	static uint8_t digest[HBS_DIGEST_SIZE];
	uint8_t buffer[BOOT_TMPBUF_SZ];
	struct image_tlv_iter tlvs;
	FIH_DECLARE(fih_rc, FIH_FAILURE);

	*candidate = (struct hbs_candidate){
		.location = {(const uint8_t *)&header, flash_area_get_device_id(area),
			     flash_area_get_off(area)},
		.slot_kind = HBS_SLOT_IN_PLACE,
		.loader_result = (uint32_t)FIH_FAILURE,
		.loader_success = (uint32_t)FIH_SUCCESS,
		.digest = digest,
		.tlvs = {.read = hbs_area_read, .context = area},
	};
	if (flash_area_read(area, 0, &header, sizeof(header)) != 0 ||
	    header.ih_magic != IMAGE_MAGIC || (header.ih_flags & UNRUNNABLE) != 0 ||
	    bootutil_tlv_iter_begin(&tlvs, &header, area, IMAGE_TLV_ANY, false) != 0) {
		return;
	}
	candidate->tlvs.offset = tlvs.prot_end;
	candidate->tlvs.size = tlvs.tlv_end - tlvs.prot_end;
	FIH_CALL(hbs_mcuboot_img_validate, fih_rc, NULL, &header, area, buffer, sizeof(buffer),
		 NULL, 0, digest);
	candidate->loader_result = (uint32_t)fih_rc;
}

static bool is_confirmed(int area_id)
{
#if defined(MCUBOOT_DIRECT_XIP_REVERT)
	struct boot_swap_state trailer;

	return boot_read_swap_state_by_id(area_id, &trailer) == 0 &&
	       trailer.magic == BOOT_MAGIC_GOOD && trailer.image_ok == BOOT_FLAG_SET;
#else
	return true;
#endif
}

bool hbs_mcuboot_installed(unsigned int choice, struct hbs_installed *installed)
{
	if (choice >= BOOT_NUM_SLOTS) {
		return false;
	}

	int area_id = flash_area_id_from_multi_image_slot(0, choice);
	struct hbs_source image = hbs_area_source(area_id);

	*installed = (struct hbs_installed){
		.role = HBS_ROLE_IMAGE(0),
		.confirmed = is_confirmed(area_id) ? HBS_CONFIRMED : 0,
		.image = image,
		.describe = describe,
		.context = image.context,
	};
	return true;
}
