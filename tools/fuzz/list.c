/*
 * Any bytes as a list, as if the owner had signed them. A genuine image is accepted under them
 * exactly if a second parser finds its key there, with the right and without its leaf.
 *
 * Input: the list. genuine[0] holds the leaf in 8 bytes, a digest and its TLV area.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <string.h>

#include "harness.h"
#include "list.h"

#ifdef HBS_TRUST

static bool allows(const uint8_t *list, uint64_t leaf)
{
	struct bytes field = {list + 52, 4};
	size_t size = take_number(&field, 4);
	struct bytes rest = {list + 56, size >= 56 && size <= 2048 ? size - 56 : 0};

	while (rest.size >= 24) {
		size_t rights = take_number(&rest, 4);
		size_t scheme = take_number(&rest, 2);
		size_t key_size = take_number(&rest, 2);
		size_t count = take_number(&rest, 2);

		(void)take(&rest, 14);
		if (rest.size < key_size + 16 * count) {
			return false;
		}

		struct bytes key = take(&rest, key_size);
		bool allowed = (rights & 1) != 0;

		for (; count > 0; count--) {
			uint64_t first = take_number(&rest, 8);
			uint64_t last = take_number(&rest, 8);

			allowed = allowed && (leaf < first || leaf > last);
		}
		if (scheme == keys[0].scheme &&
		    same(key, (struct bytes){keys[0].bytes, keys[0].size})) {
			return allowed;
		}
	}
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes content = genuine[0].content;
	uint64_t leaf = take_number(&content, 8);
	const uint8_t *digest = take(&content, HBS_DIGEST_SIZE).data;
	const struct hbs_source tlvs = {hbs_read_memory, (void *)content.data, 0, content.size};
	uint8_t list[HBS_LIST_MAX_SIZE] = {0};
	struct hbs_check check;

	memcpy(list, data, size < HBS_LIST_MAX_SIZE ? size : HBS_LIST_MAX_SIZE);

	bool accepted = hbs_listed_image_check(list, HBS_ROLE_IMAGE(0), digest, &tlvs) == HBS_OK;

	REQUIRE(accepted == allows(list, leaf));
	hbs_begin(&check, &tlvs);
	hbs_object_to_keys(&check, list);
	return 0;
}

#endif
