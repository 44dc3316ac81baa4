/*
 * Read before MCUboot's image_validate.c, and before no other file.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_MCUBOOT_RENAME_H
#define HBS_MCUBOOT_RENAME_H

#include <mcuboot_config/mcuboot_config.h>

#define bootutil_img_validate hbs_mcuboot_img_validate

/*
 * MCUboot's list of unprotected TLVs lacks ours, so it is switched off: in v2.2 by the first line,
 * later by the second. hbs_image_check() enforces that list instead, with the order of the entries.
 */
#define ALLOW_ROGUE_TLVS
#undef MCUBOOT_USE_TLV_ALLOW_LIST

#if defined(CONFIG_BOOT_HBS_HASH_IN_PLACE)
#include "in_place.h"
#include "start_offset.h"

/*
 * Offer each image to in_place.c before bootutil_img_hash(). That function cannot just be renamed,
 * because v2.2 defines it in the file that calls it. So the first word after the bracket tells a
 * declaration from the call, and with any other word the file does not compile.
 */
/* clang-format off */
#define bootutil_img_hash(first, ...) HBS_IMG_HASH_##first, __VA_ARGS__)
#define HBS_IMG_HASH_struct (bootutil_img_hash)(struct
#define HBS_IMG_HASH_state \
	hbs_mcuboot_hash_in_place(state, hdr, fap, START_OFFSET, seed_len, hash) == 0 ? 0 : \
	(bootutil_img_hash)(state
/* clang-format on */
#endif

#endif /* HBS_MCUBOOT_RENAME_H */
