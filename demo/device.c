/*
 * A device with a trust list, whose flash is the memory that the demo passes in.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/trust.h>

#include "bytes.h"

hbs_result demo_boot(uint8_t *partition, size_t partition_size, uint8_t *image, size_t image_size,
		     uint32_t confirmed);

static int program(void *context, size_t offset, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		((uint8_t *)context)[offset + i] &= ((const uint8_t *)data)[i];
	}
	return 0;
}

static int erase(void *context, size_t offset, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		((uint8_t *)context)[offset + i] = 0xFF;
	}
	return 0;
}

/* Store any list that a confirmed image carries, and then judge that image. */
hbs_result demo_boot(uint8_t *partition, size_t partition_size, uint8_t *image, size_t image_size,
		     uint32_t confirmed)
{
	static struct hbs_trust trust;
	const struct hbs_flash flash = {.read = hbs_read_memory,
					.program = program,
					.erase = erase,
					.context = partition,
					.bank_size = partition_size / 2};
	const struct hbs_installed installed = {.role = HBS_ROLE_IMAGE(0),
						.confirmed = confirmed ? HBS_CONFIRMED : 0,
						.image = {hbs_read_memory, image, 0, image_size}};
	uint8_t header[HBS_HEADER_SIZE];

	if (hbs_store_open(&trust.store, &flash) != HBS_OK) {
		return HBS_ERROR_STORE;
	}
	(void)hbs_trust_settle(&trust, &installed, 1);
	return hbs_trust_image_verify(&trust, installed.role, &installed.image, header);
}
