/*
 * What a bootloader may accept, and what it may jump to. The loader fetches the facts below, and
 * every decision is made here.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_BOOT_H
#define HBS_BOOT_H

#include <hbs/hbs.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HBS_HEADER_SIZE 32

#define HBS_ERROR_LOADER 0x66666666U /* the loader's own validation refused the image */
#define HBS_ERROR_SLOT   0x33333333U /* the image was not signed for the slot that it is in */
#define HBS_ERROR_HEADER 0x96969696U /* the loader's header is not the one that was hashed */
#define HBS_ERROR_JUMP   0x69696969U /* the jump does not lead to the image that was accepted */

/* How the image in a slot gets to run. Any other value refuses it. */
#define HBS_SLOT_STAGING  0x1EU /* it is moved to the primary slot, and checked there again */
#define HBS_SLOT_PRIMARY  0x2DU /* it runs where it lies, and no other slot does */
#define HBS_SLOT_IN_PLACE 0x4BU /* it runs where it lies, and so would one in the other slot */
#define HBS_SLOT_RAM      0x87U /* it runs from the copy in RAM that was hashed */

/* An image as the loader sees it. */
struct hbs_location {
	/* The HBS_HEADER_SIZE bytes that the loader acts on. */
	const uint8_t *header;
	/* The flash device, and the slot's offset in it. */
	uint32_t device;
	uint32_t offset;
};

struct hbs_candidate {
	struct hbs_location location;
	/* One of the HBS_SLOT_* values. */
	uint32_t slot_kind;
	/* The result of the loader's own validation, and the value that means success there. */
	uint32_t loader_result;
	uint32_t loader_success;
	/* The HBS_DIGEST_SIZE bytes of the hash that the loader computed. */
	const uint8_t *digest;
	/* The header within the bytes that were hashed. Only HBS_SLOT_RAM reads it. */
	const uint8_t *hashed_header;
	/* The unprotected TLV area. It is empty if the loader found none. */
	struct hbs_source tlvs;
};

/* The one image that may be jumped to. All zeros is none, and only the library writes it. */
struct hbs_permit {
	volatile hbs_result verdict;
	uint32_t device;
	uint32_t offset;
	uint8_t header[HBS_HEADER_SIZE];
};

/*
 * Accept `candidate` if the loader did, if one of `keys` signed it, and if running it would run the
 * bytes that were signed. The signature is checked even after the loader has refused, so that the
 * result names the cause where it can.
 *
 * `permit` is NULL for an image that the loader never jumps to, such as the second of two. For any
 * slot but a staging one, it then names this image if that was accepted, and otherwise none.
 */
HBS_MUST_CHECK hbs_result hbs_boot_check(const struct hbs_key *keys, size_t key_count,
					 const struct hbs_candidate *candidate,
					 struct hbs_permit *permit);

/* Accept only if `target` is the image that `permit` names, with the same header. */
HBS_MUST_CHECK hbs_result hbs_boot_may_jump(const struct hbs_permit *permit,
					    const struct hbs_location *target);

/* A result in a few words that can follow "The image was refused: ". It is never NULL. */
const char *hbs_result_text(hbs_result result);

#ifdef __cplusplus
}
#endif

#endif /* HBS_BOOT_H */
