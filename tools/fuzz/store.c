/*
 * Any bytes as the store. If it opens, its list is a genuine one, and a floor that is raised is
 * there at the next boot, beside that list.
 *
 * Input: a floor and its new value, then the two banks. Each of genuine[] holds a list.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <string.h>

#include <hbs/store.h>

#include "harness.h"

#define BANK_SIZE      ((size_t)HBS_STORE_RECORD_SIZE)
#define LIST_IN_RECORD 160

static int read_flash(void *context, size_t offset, void *out, size_t size)
{
	memcpy(out, (uint8_t *)context + offset, size);
	return 0;
}

static int program_flash(void *context, size_t offset, const void *data, size_t size)
{
	uint8_t *cells = (uint8_t *)context + offset;

	for (size_t i = 0; i < size; i++) {
		REQUIRE(cells[i] == 0xff);
	}
	memcpy(cells, data, size);
	return 0;
}

static int erase_flash(void *context, size_t offset, size_t size)
{
	memset((uint8_t *)context + offset, 0xff, size);
	return 0;
}

static size_t list_in(const struct hbs_store *store)
{
	const uint8_t *list = (const uint8_t *)store->record + LIST_IN_RECORD;
	size_t i = 0;

	while (i < genuine_count &&
	       !same(genuine[i].content, (struct bytes){list, genuine[i].content.size})) {
		i++;
	}
	return i;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes rest = {data, size};
	unsigned int index = (unsigned int)take_number(&rest, 1);
	uint64_t value = take_number(&rest, 8);
	struct bytes banks = take(&rest, 2 * BANK_SIZE);
	uint8_t cells[2 * BANK_SIZE] = {0};
	struct hbs_store state = {0};
	struct hbs_store *store = &state;
	const struct hbs_flash flash = {.read = read_flash,
					.program = program_flash,
					.erase = erase_flash,
					.context = cells,
					.bank_size = BANK_SIZE};

	memcpy(flash.context, banks.data, banks.size);
	if (hbs_store_open(store, &flash) == HBS_OK) {
		size_t list = list_in(store);
		uint64_t before = hbs_store_floor(store, index);

		REQUIRE(list < genuine_count);
		REQUIRE((hbs_store_raise(store, index, value) == HBS_OK) ==
			(index < HBS_FLOOR_COUNT));
		REQUIRE(hbs_store_open(store, &flash) == HBS_OK && list_in(store) == list);
		REQUIRE(hbs_store_floor(store, index) == (value > before ? value : before));
	}
	return 0;
}
