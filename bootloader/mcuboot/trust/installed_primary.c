/*
 * The installed images in the overwrite and swap modes, which are those in the primary slots. They
 * lie there in plain text, so the library can hash them itself.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <bootutil/bootutil_public.h>
#include <mcuboot_config/mcuboot_config.h>
#include <sysflash/sysflash.h>

#include "area.h"
#include "bootutil_priv.h"
#include "trust.h"

#if defined(MCUBOOT_OVERWRITE_ONLY)

/* Nothing is ever on trial, and a half-copied image does not verify. */
static bool is_confirmed(int image)
{
	return true;
}

#else

/*
 * Whether a swap keeps its state in this area's trailer, or that cannot be told. It writes a size
 * before the magic. An application that marks an update writes none.
 */
static bool records_a_swap(int area_id)
{
	const struct flash_area *area = hbs_area_source(area_id).context;
	struct boot_swap_state trailer;
	uint32_t size;

	if (area == NULL || boot_read_swap_state(area, &trailer) != 0 ||
	    boot_read_swap_size(area, &size) != 0) {
		return true;
	}
	return trailer.magic == BOOT_MAGIC_GOOD &&
	       !bootutil_buffer_is_erased(area, &size, sizeof(size));
}

/*
 * A swap starts by rewriting the primary slot's trailer, while the outgoing image is still whole.
 * After a power cut there, an image that failed its trial has no trailer, as one from the factory
 * has, or even one that says image_ok. MCUboot would finish that swap without validating again.
 */
static bool is_confirmed(int image)
{
	struct boot_swap_state trailer;

#if defined(CONFIG_BOOT_SWAP_USING_SCRATCH)
	if (records_a_swap(FLASH_AREA_IMAGE_SCRATCH)) {
		return false;
	}
#endif
	if (boot_read_swap_state_by_id(FLASH_AREA_IMAGE_PRIMARY(image), &trailer) != 0) {
		return false;
	}
	if (trailer.magic == BOOT_MAGIC_GOOD && trailer.copy_done != BOOT_FLAG_UNSET) {
		return trailer.image_ok != BOOT_FLAG_UNSET;
	}
	/*
	 * No swap has finished here, so the image came from a probe or from serial recovery, unless
	 * one is under way. A revert shows in the secondary slot until it shows in this trailer.
	 */
	return trailer.swap_type == BOOT_SWAP_TYPE_NONE &&
	       !records_a_swap(FLASH_AREA_IMAGE_SECONDARY(image));
}

#endif

bool hbs_mcuboot_installed(unsigned int choice, struct hbs_installed *installed)
{
	if (choice > 0) {
		return false;
	}
	for (int image = 0; image < MCUBOOT_IMAGE_NUMBER; image++) {
		installed[image] = (struct hbs_installed){
			.role = HBS_ROLE_IMAGE(image),
			.confirmed = is_confirmed(image) ? HBS_CONFIRMED : 0,
			.image = hbs_area_source(FLASH_AREA_IMAGE_PRIMARY(image)),
		};
	}
	return true;
}
