/*
 * Trust lists: which keys a device trusts, for what, and which of their leaves are revoked.
 *
 * The whole library must be compiled with HBS_TRUST for these functions to exist. A boot goes:
 *
 *     static struct hbs_trust trust;
 *
 *     hbs_store_open(&trust.store, &flash);
 *     hbs_trust_settle(&trust, installed, count);       before any pending update is looked at
 *     hbs_trust_boot_check(&trust, role, ...);          for each image, as often as needed
 *
 * If the store holds no list, every check refuses with HBS_ERROR_STORE.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_TRUST_H
#define HBS_TRUST_H

#include <hbs/boot.h>
#include <hbs/store.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Why an image or a list is refused, besides the errors of hbs.h and boot.h. */
#define HBS_ERROR_REVOKED 0xCCCCCCCCU /* the leaf that signed it is revoked */
#define HBS_ERROR_RIGHTS  0x3C3C3C3CU /* its key is listed, but may not sign this */
#define HBS_ERROR_ROLE    0xA5A5A5A5U /* the image was signed for another role or product */
/* Why a list is not followed. */
#define HBS_ERROR_LIST    0x78787878U /* it is malformed */
#define HBS_ERROR_SERIAL  0x2D2D2D2DU /* its serial is not higher */
#define HBS_ERROR_PRODUCT 0xD2D2D2D2U /* it is another product's */
#define HBS_ERROR_LOCKOUT 0x4B4B4B4BU /* this build can verify none of its `trust` keys */
/* Why a list is not stored yet. */
#define HBS_ERROR_TRIAL 0xE1E1E1E1U /* an installed image is not confirmed */

/* The protected TLVs. */
#define HBS_TLV_TRUST 0x48A5
#define HBS_TLV_ROLE  0x48A6

/* What is signed. A role is also the bit that a key's rights need in order to sign it. */
#define HBS_ROLE_IMAGE(number) ((uint32_t)1 << (number)) /* below HBS_MAX_IMAGES */
#define HBS_ROLE_BOOTLOADER    ((uint32_t)1 << 16)
#define HBS_ROLE_TRUST         ((uint32_t)1 << 17)

/* About 6 KiB, so keep it off the stack. Only the library writes it. */
struct hbs_trust {
	struct hbs_store store;
	/*
	 * For a log, after any call below: why the last list that was looked at was not followed,
	 * or HBS_OK if it was or if there was none.
	 */
	hbs_result list_result;
	/* The list that the last image was judged under, and room to check its successor. */
	uint8_t list[HBS_LIST_MAX_SIZE];
	uint8_t next[HBS_LIST_MAX_SIZE];
};

/*
 * hbs_boot_check(), under the newest list that the image validly carries, or else under the one in
 * force. A list that is no valid successor is ignored. Nothing is written to flash.
 *
 * `role` is what the slot is for. The key must have that right, and its leaf must not be revoked.
 * A role TLV must name `role`. A bootloader must have one, which must also name the product.
 *
 * The protected TLVs end where `candidate->tlvs` starts, and the header gives their size. The
 * `read` of that source must serve them too, from the storage that the loader hashed.
 */
HBS_MUST_CHECK hbs_result hbs_trust_boot_check(struct hbs_trust *trust, uint32_t role,
					       const struct hbs_candidate *candidate,
					       struct hbs_permit *permit);

/*
 * The same for a whole unencrypted image, which this function hashes. `image` starts at the header
 * and may extend past the end. The role is read from the very bytes that are hashed, and so is
 * `header`, from which a caller can take the version once the result is HBS_OK.
 */
HBS_MUST_CHECK hbs_result hbs_trust_image_verify(struct hbs_trust *trust, uint32_t role,
						 const struct hbs_source *image,
						 uint8_t header[HBS_HEADER_SIZE]);

/* Any other value means that the image is not confirmed. */
#define HBS_CONFIRMED 0x6B1D94E2U

/* An image that the device needs in order to boot. */
struct hbs_installed {
	uint32_t role;
	/*
	 * HBS_CONFIRMED if the loader will never go back from this image to another: it is not on
	 * trial, and no swap or revert of it is under way. A pending update does not count.
	 */
	uint32_t confirmed;
	/* From its header to the end of its slot. */
	struct hbs_source image;
	/*
	 * Run the loader's own validation, and fill in `candidate` as for hbs_trust_boot_check().
	 * What that points to must last until the next call. This is only called when there is a
	 * list to store, and it must not change the store. A candidate that is left as all zeros is
	 * refused. With NULL, hbs_trust_image_verify() judges `image` instead.
	 */
	void (*describe)(void *context, struct hbs_candidate *candidate);
	void *context;
};

/*
 * Store the newest list that an installed image validly carries, if all of them are confirmed and
 * all would be accepted with that list in force. Also finish a change that a power cut interrupted.
 * Unless an image carries a higher serial, this verifies nothing and reads only a few headers.
 *
 * `installed` must name every image that a boot needs, and MCUboot too if a first stage checks it.
 *
 * The result is for a log, and the boot goes on whatever it is. HBS_OK means that nothing waits to
 * be stored, and hbs_store_serial() shows whether anything was. Otherwise it is HBS_ERROR_TRIAL,
 * HBS_ERROR_WRITE, HBS_ERROR_STORE, or the reason why an image would be refused.
 */
hbs_result hbs_trust_settle(struct hbs_trust *trust, const struct hbs_installed *installed,
			    size_t count);

/*
 * Start from the list in force, and follow the signed lists that fill `lists`, in their order. This
 * leaves the newest valid one in `trust->list`, and sets `trust->list_result`. The functions above
 * do it themselves. It returns HBS_OK unless there is no list to start from.
 */
HBS_MUST_CHECK hbs_result hbs_trust_follow(struct hbs_trust *trust, const struct hbs_source *lists);

#ifdef __cplusplus
}
#endif

#endif /* HBS_TRUST_H */
