/*
 * The upload check under a trust list.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_TRUST_UPLOAD_H
#define HBS_TRUST_UPLOAD_H

#include <bootutil/image.h>

#include <hbs/hbs.h>

/*
 * Judge the upload in `area_id` as the next boot will. With a `digest`, `image` is only its
 * unprotected TLVs. Otherwise it is the whole image, which is hashed.
 */
hbs_result hbs_trust_check_upload(uint8_t area_id, const struct image_header *header,
				  const uint8_t *digest, const struct hbs_source *image);

#endif /* HBS_TRUST_UPLOAD_H */
