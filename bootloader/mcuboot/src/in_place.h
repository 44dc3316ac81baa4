/*
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_MCUBOOT_IN_PLACE_H
#define HBS_MCUBOOT_IN_PLACE_H

#include <stdint.h>

struct boot_loader_state;
struct flash_area;
struct image_header;

/*
 * Compute what bootutil_img_hash() does, and return 0. Anything else leaves the image to that
 * function, which reads it through the flash driver.
 */
int hbs_mcuboot_hash_in_place(struct boot_loader_state *state, const struct image_header *hdr,
			      const struct flash_area *fap, uint32_t start_offset, int seed_len,
			      uint8_t *digest);

#endif /* HBS_MCUBOOT_IN_PLACE_H */
