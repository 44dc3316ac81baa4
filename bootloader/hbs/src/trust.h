/*
 * What the parts of the trust-list code ask of each other.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_TRUST_INTERNAL_H
#define HBS_TRUST_INTERNAL_H

#include "record.h"

/* Copy a list if `*verdict` is HBS_OK. A copy that goes wrong leaves an empty list (succession.c).
 */
bool hbs_adopt_list(uint8_t *to, const uint8_t *from, const volatile hbs_result *verdict);

/* Follow the lists that an image carries, without verifying the image (trust.c). */
hbs_result hbs_follow_image(struct hbs_trust *trust, const struct hbs_source *image);

/* Judge an image by its header, its hash and its unprotected TLVs (trust.c). */
hbs_result hbs_trust_judge(struct hbs_trust *trust, uint32_t role,
			   const uint8_t header[HBS_HEADER_SIZE],
			   const uint8_t digest[HBS_DIGEST_SIZE], const struct hbs_source *tlvs);

#endif /* HBS_TRUST_INTERNAL_H */
