/*
 * Whatever an image holds and however its storage lies, only the images and the lists that the
 * factory list allows are accepted or stored.
 *
 * Input: a byte of flags, the failing read, then the read that lies, a position and a mask, and the
 * image. genuine[0] holds the store. The others hold a role and an image that may run in it, or
 * the role of a list and a list that may come into force.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdlib.h>
#include <string.h>

#include <hbs/trust.h>

#include "harness.h"

#define AS_BOOTLOADER 1
#define SETTLE        2

struct slot {
	struct bytes image;
	size_t reads, failing_read, lying_read, position;
	uint8_t mask;
};

static int read_slot(void *context, size_t offset, void *out, size_t size)
{
	struct slot *slot = context;

	REQUIRE(offset <= slot->image.size && size <= slot->image.size - offset);
	memcpy(out, slot->image.data + offset, size);
	if (++slot->reads == slot->lying_read && size > 0) {
		((uint8_t *)out)[slot->position % size] ^= slot->mask;
	}
	return slot->reads == slot->failing_read ? -1 : 0;
}

static int read_flash(void *context, size_t offset, void *out, size_t size)
{
	memcpy(out, (uint8_t *)context + offset, size);
	return 0;
}

static int program_flash(void *context, size_t offset, const void *data, size_t size)
{
	memcpy((uint8_t *)context + offset, data, size);
	return 0;
}

static int erase_flash(void *context, size_t offset, size_t size)
{
	memset((uint8_t *)context + offset, 0xff, size);
	return 0;
}

/* Whether something genuine for `role` starts `bytes`, with at most `changes` bytes changed.
 * Unless `whole`, it is an image of which only the hashed part counts. */
static bool is_allowed(uint32_t role, struct bytes bytes, size_t changes, bool whole)
{
	for (size_t i = 1; i < genuine_count; i++) {
		struct bytes content = genuine[i].content;
		size_t different = 0;

		if (take_number(&content, 4) != role || content.size > bytes.size) {
			continue;
		}
		if (!whole) {
			struct bytes sizes = {content.data + 8, 8};

			content.size = take_number(&sizes, 2);
			content.size += take_number(&sizes, 2);
			content.size += take_number(&sizes, 4);
		}
		for (size_t at = 0; at < content.size; at++) {
			different += content.data[at] != bytes.data[at];
		}
		if (different <= changes) {
			return true;
		}
	}
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes rest = {data, size};
	size_t flags = take_number(&rest, 1);
	struct slot slot = {.failing_read = take_number(&rest, 2)};

	slot.lying_read = take_number(&rest, 2);
	slot.position = take_number(&rest, 1);
	slot.mask = (uint8_t)take_number(&rest, 1);
	slot.image = rest;

	const struct hbs_flash flash = {.read = read_flash,
					.program = program_flash,
					.erase = erase_flash,
					.context = exact_copy(genuine[0].content),
					.bank_size = genuine[0].content.size / 2};
	const struct hbs_installed installed = {.role = flags & AS_BOOTLOADER ? HBS_ROLE_BOOTLOADER
									      : HBS_ROLE_IMAGE(0),
						.confirmed = HBS_CONFIRMED,
						.image = {read_slot, &slot, 0, rest.size}};
	struct hbs_trust state = {0};
	struct hbs_trust *trust = &state;
	uint8_t header[HBS_HEADER_SIZE];

	REQUIRE(hbs_store_open(&trust->store, &flash) == HBS_OK);

	uint32_t serial = hbs_store_serial(&trust->store);
	size_t lies = slot.lying_read != 0 && slot.mask != 0;
	bool accepted;

	if (flags & SETTLE) {
		(void)hbs_trust_settle(trust, &installed, 1);
		REQUIRE(hbs_store_serial(&trust->store) >= serial);
		accepted = hbs_store_serial(&trust->store) > serial;
	} else {
		accepted = hbs_trust_image_verify(trust, installed.role, &installed.image,
						  header) == HBS_OK;
		REQUIRE(accepted || lies || slot.failing_read ||
			!is_allowed(installed.role, rest, 0, true));
	}
	if (accepted) {
		REQUIRE(is_allowed(HBS_ROLE_TRUST, (struct bytes){trust->list, HBS_LIST_MAX_SIZE},
				   0, true));
		REQUIRE(is_allowed(installed.role, rest, lies, false));
	}
	free(flash.context);
	return 0;
}
