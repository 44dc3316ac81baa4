/*
 * A boot with a trust list, over a store in memory. It needs a build with HBS_TRUST.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/trust.h>

#include "bytes.h"

/* All that a boot writes, besides the stack. */
struct device {
	struct hbs_permit permit;
	/* What was programmed first. The store itself never changes. */
	uint8_t programmed[HBS_STORE_RECORD_SIZE];
	struct hbs_trust trust;
};

/* The caller's facts, which stay as they are. */
struct boot {
	struct hbs_flash flash;
	struct hbs_installed installed;
	struct hbs_candidate candidate;
};

hbs_result trust_check(struct device *device, const struct boot *boot);
hbs_result trust_verify(struct device *device, const struct boot *boot);
hbs_result trust_settle(struct device *device, const struct boot *boot);
hbs_result trust_boot(struct device *device, const struct boot *boot);
int trust_erase(void *context, size_t offset, size_t size);
int trust_program(void *context, size_t offset, const void *data, size_t size);

/* As MCUboot checks an image. */
hbs_result trust_check(struct device *device, const struct boot *boot)
{
	if (hbs_store_open(&device->trust.store, &boot->flash) != HBS_OK) {
		return HBS_ERROR_STORE;
	}
	return hbs_trust_boot_check(&device->trust, boot->installed.role, &boot->candidate,
				    &device->permit);
}

/* As a first stage does. */
hbs_result trust_verify(struct device *device, const struct boot *boot)
{
	uint8_t header[HBS_HEADER_SIZE];

	if (hbs_store_open(&device->trust.store, &boot->flash) != HBS_OK) {
		return HBS_ERROR_STORE;
	}
	return hbs_trust_image_verify(&device->trust, boot->installed.role, &boot->installed.image,
				      header);
}

int trust_erase(void *context, size_t offset, size_t size)
{
	(void)context, (void)offset, (void)size;
	return 0;
}

/* Keep a copy and fail. `data` lies within the device, so it shows where that is. */
int trust_program(void *context, size_t offset, const void *data, size_t size)
{
	size_t distance = offsetof(struct device, trust.store.record) + HBS_FLASH_UNIT -
			  offsetof(struct device, programmed);

	(void)context, (void)offset;
	hbs_copy((uint8_t *)data - distance, data, size);
	return -1;
}

hbs_result trust_settle(struct device *device, const struct boot *boot)
{
	if (hbs_store_open(&device->trust.store, &boot->flash) != HBS_OK) {
		return HBS_ERROR_STORE;
	}
	return hbs_trust_settle(&device->trust, &boot->installed, 1);
}

/* All that an ordinary boot asks of the library, but for hashing the image. */
hbs_result trust_boot(struct device *device, const struct boot *boot)
{
	if (hbs_store_open(&device->trust.store, &boot->flash) != HBS_OK ||
	    hbs_trust_settle(&device->trust, &boot->installed, 1) != HBS_OK) {
		return HBS_ERROR_STORE;
	}
	return hbs_trust_boot_check(&device->trust, boot->installed.role, &boot->candidate,
				    &device->permit);
}
