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
#include "trust.h"

#if defined(MCUBOOT_OVERWRITE_ONLY)

/* Nothing is ever on trial, and a half-copied image does not verify. */
static bool is_confirmed(int image)
{
	return true;
}

#else

static bool has_no_magic(int area_id)
{
	struct boot_swap_state trailer;

	return boot_read_swap_state_by_id(area_id, &trailer) == 0 &&
	       trailer.magic != BOOT_MAGIC_GOOD;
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
	if (!has_no_magic(FLASH_AREA_IMAGE_SCRATCH)) {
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
	 * one is under way. That shows in the secondary slot until it shows in this trailer.
	 */
	return trailer.swap_type == BOOT_SWAP_TYPE_NONE &&
	       has_no_magic(FLASH_AREA_IMAGE_SECONDARY(image));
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
