/*
 * A trust list in RAM, and what it says about a signature. See docs/reference/trust-format.md.
 *
 * A list is always in a buffer of HBS_LIST_MAX_SIZE bytes. Nothing here reads past that, whatever
 * the buffer holds.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_LIST_H
#define HBS_LIST_H

#include <hbs/trust.h>

#include "check.h"

#define HBS_LIST_LABEL        "HBS trust list 1"
#define HBS_LIST_PRODUCT      16
#define HBS_LIST_PRODUCT_SIZE 32
#define HBS_LIST_SERIAL       48
#define HBS_LIST_SIZE         52
#define HBS_LIST_KEYS         56

/* The size of a list, or 0 if no list can have the size that it states. */
size_t hbs_list_size(const uint8_t list[HBS_LIST_KEYS]);

HBS_INLINE uint32_t hbs_list_serial(const uint8_t list[HBS_LIST_KEYS])
{
	return hbs_load_le32(list + HBS_LIST_SERIAL);
}

HBS_INLINE uint64_t hbs_load_le64(const uint8_t bytes[8])
{
	return hbs_load_le32(bytes) | (uint64_t)hbs_load_le32(bytes + 4) << 32;
}

/* Whether `key_hash` names this key (image.c). */
bool hbs_key_has_hash(const struct hbs_key *key, const uint8_t key_hash[HBS_DIGEST_SIZE]);

#ifdef HBS_TRUST

/* Verify with the listed key of this scheme and hash, and note its entry and the leaf in `check`.
 */
void hbs_check_listed(struct hbs_check *check, const uint8_t *list, uint32_t scheme,
		      const uint8_t key_hash[HBS_DIGEST_SIZE], const struct hbs_message *message);

/* After that, refuse unless the key may sign for `role` with that leaf. Call it twice. */
void hbs_object_to_signer(struct hbs_check *check, const uint8_t *list, uint32_t role);

/* Refuse a list that its keys do not fill exactly, or that nothing could ever succeed. */
void hbs_object_to_keys(struct hbs_check *check, const uint8_t *list);

/* Refuse with `error`, even if the verdict was HBS_OK. An earlier error stands. */
void hbs_object(struct hbs_check *check, hbs_result error);

/* hbs_image_check() with the keys of a list, their rights and their revoked leaves (image.c). */
hbs_result hbs_listed_image_check(const uint8_t *list, uint32_t role,
				  const uint8_t digest[HBS_DIGEST_SIZE],
				  const struct hbs_source *tlvs);

#endif

#endif /* HBS_LIST_H */
