/*
 * The bootloader's side of hbs_last_refusal().
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_RECORDER_H
#define HBS_RECORDER_H

#include <bootutil/image.h>
#include <flash_map_backend/flash_map_backend.h>

#include <hbs/hbs.h>

/* Leave word for the application that the image in `area` was refused. */
#if defined(HBS_RECORD_ADDRESS)
void hbs_record_refusal(hbs_result cause, const struct image_header *header,
			const struct flash_area *area);
#else
#define hbs_record_refusal(cause, header, area)
#endif

#endif /* HBS_RECORDER_H */
