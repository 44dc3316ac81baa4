/*
 * What a Zephyr application can learn about its updates.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_UPDATE_H
#define HBS_UPDATE_H

#include <hbs/boot.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An image that the bootloader refused. */
struct hbs_refusal {
	/* One of the HBS_ERROR_* values, which hbs_result_text() puts in words. */
	hbs_result cause;
	/* Which of MCUboot's images it was, from 0. */
	uint16_t image;
	/* 0 for that image's primary slot, and 1 for its secondary slot. */
	uint16_t slot;
	/* The version that the image claimed. Nothing vouches for it. */
	struct {
		uint8_t major;
		uint8_t minor;
		uint16_t revision;
		uint32_t build;
	} version;
};

/*
 * The last image that the bootloader refused before this start of the application, or NULL if it
 * left no record of one. Needs CONFIG_HBS_LAST_REFUSAL.
 */
const struct hbs_refusal *hbs_last_refusal(void);

/*
 * Verify the image that was uploaded to the flash area `area_id` with the bootloader's keys or
 * trust list, and change nothing. Of an encrypted image, only the signature over its stated hash
 * can be checked. Needs CONFIG_HBS_CHECK_UPLOAD.
 */
hbs_result hbs_check_upload(uint8_t area_id);

/*
 * The serial of the trust list that the bootloader has stored, or 0 in a build without one. A list
 * that the running image carries counts only from the boot after that image was confirmed. Needs
 * CONFIG_HBS_TRUST_SERIAL.
 */
uint32_t hbs_trust_serial(void);

#ifdef __cplusplus
}
#endif

#endif /* HBS_UPDATE_H */
