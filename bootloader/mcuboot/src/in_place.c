/*
 * Hashes an image where the processor sees it, as one message.
 *
 * MCUboot's own option for this holds for every slot of a build, and knows nothing of encryption,
 * external flash, RAM load or swap using offset. So this file looks at each image anew.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <zephyr/device.h>

#include <bootutil/crypto/sha.h>
#include <bootutil/image.h>
#include <flash_map_backend/flash_map_backend.h>

#include <hbs/sha256.h>

#include "bootutil_priv.h"
#include "in_place.h"

#define OWN_FLASH  DT_CHOSEN(zephyr_flash)
#define CONTROLLER DT_CHOSEN(zephyr_flash_controller)

/* Whether the processor sees these bytes of the image, and if so at which `address`. */
static bool find(struct boot_loader_state *state, const struct image_header *hdr,
		 const struct flash_area *fap, uint64_t offset, uint64_t size, uintptr_t *address)
{
#if defined(MCUBOOT_SWAP_USING_OFFSET)
	offset += boot_get_state_secondary_offset(state, fap);
#endif
	if (offset + size > flash_area_get_size(fap)) {
		return false;
	}
#if defined(MCUBOOT_RAM_LOAD)
	*address = IMAGE_RAM_BASE + hdr->ih_load_addr;
	return true;
#elif DT_HAS_CHOSEN(zephyr_flash) && DT_HAS_CHOSEN(zephyr_flash_controller)
	offset += flash_area_get_off(fap);
	*address = DT_REG_ADDR(OWN_FLASH) + (uintptr_t)offset;
	return DT_SAME_NODE(DT_PARENT(OWN_FLASH), CONTROLLER) &&
	       flash_area_get_device(fap) == DEVICE_DT_GET(CONTROLLER) &&
	       offset + size <= DT_REG_SIZE(OWN_FLASH);
#else
	return false;
#endif
}

int hbs_mcuboot_hash_in_place(struct boot_loader_state *state, const struct image_header *hdr,
			      const struct flash_area *fap, uint32_t start_offset, int seed_len,
			      uint8_t *digest)
{
	uint64_t size = (uint64_t)hdr->ih_hdr_size + hdr->ih_img_size + hdr->ih_protect_tlv_size;
	bootutil_sha_context hash;
	uintptr_t address;

#if defined(MCUBOOT_ENC_IMAGES)
	if (MUST_DECRYPT(fap, (state == NULL ? 0 : BOOT_CURR_IMG(state)), hdr)) {
		return -1;
	}
#endif
	if (seed_len > 0 || !find(state, hdr, fap, start_offset, size, &address)) {
		return -1;
	}
#if defined(HBS_SHA256_MESSAGES)
	if (hbs_sha256_message(digest, (const uint8_t *)address, (size_t)size) == 0) {
		return 0;
	}
#endif
	bootutil_sha_init(&hash);
	bootutil_sha_update(&hash, (const void *)address, (uint32_t)size);
	bootutil_sha_finish(&hash, digest);
	bootutil_sha_drop(&hash);
	return 0;
}
