/*
 * The keys of a trust list, their rights and their revoked leaves.
 *
 * The leaf is never read from storage for this. The scheme notes the number that it goes on to
 * hash, so a signature with any other number does not verify. It notes it in two places, which must
 * agree, because one skipped instruction could spoil either.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "list.h"
#include "schemes.h"

size_t hbs_list_size(const uint8_t list[HBS_LIST_KEYS])
{
	uint32_t size = hbs_load_le32(list + HBS_LIST_SIZE);

	return size >= HBS_LIST_KEYS && size <= HBS_LIST_MAX_SIZE ? size : 0;
}

#ifdef HBS_TRUST

/* The fields of a key's entry. The ranges follow the key. */
#define RIGHTS      0
#define SCHEME      4
#define KEY_SIZE    6
#define RANGE_COUNT 8
#define PARAMETERS  10
#define KEY         24
#define RANGE_SIZE  16

HBS_OPAQUE void hbs_object(struct hbs_check *check, hbs_result error)
{
	if (check->verdict == HBS_OK) {
		check->verdict = HBS_UNDECIDED;
	}
	hbs_fail(check, error);
}

HBS_OPAQUE void hbs_extend_leaf(volatile uint64_t *leaf, uint32_t number, unsigned int height)
{
	uint64_t upper = *leaf;

	for (; height > 0; height--) {
		upper = upper >> 63 ? UINT64_MAX : upper << 1;
	}
	*leaf = upper | number;
}

/* Take the key at `start`, and return where its entry ends. That is 0 if no whole entry is there.
 */
HBS_OWN_FRAME static size_t take_key(const uint8_t *list, size_t start, struct hbs_key *key)
{
	if (start > HBS_LIST_MAX_SIZE - KEY) {
		return 0;
	}

	const uint8_t *entry = list + start;

	key->scheme = (uint16_t)hbs_load_le16(entry + SCHEME);
	key->size = (uint16_t)hbs_load_le16(entry + KEY_SIZE);
	key->bytes = entry + KEY;
	key->parameters = entry[PARAMETERS] != 0 ? entry + PARAMETERS : NULL;

	size_t end =
		start + KEY + key->size + RANGE_SIZE * (size_t)hbs_load_le16(entry + RANGE_COUNT);

	/* The first test follows from the second, but the proof cannot see that. */
	if (key->size > HBS_LIST_MAX_SIZE || end > hbs_list_size(list)) {
		return 0;
	}
	return end;
}

void hbs_check_listed(struct hbs_check *check, const uint8_t *list, uint32_t scheme,
		      const uint8_t key_hash[HBS_DIGEST_SIZE], const struct hbs_message *message)
{
	struct hbs_key key;
	size_t end = HBS_LIST_KEYS;

	while (!hbs_failed(check) && (end = take_key(list, end, &key)) != 0) {
		if (key.scheme == scheme && hbs_key_has_hash(&key, key_hash)) {
			check->signer = key.bytes;
			hbs_check_signature(check, &key, message);
			return;
		}
	}
	hbs_fail(check, HBS_ERROR_KEY);
}

HBS_OPAQUE void hbs_object_to_signer(struct hbs_check *check, const uint8_t *list, uint32_t role)
{
	struct hbs_key key;
	size_t end = HBS_LIST_KEYS;

	/* Finding it again shows that a glitch did not take the key from beyond the list. */
	do {
		end = take_key(list, end, &key);
		if (end == 0) {
			hbs_object(check, HBS_ERROR_KEY);
			return;
		}
	} while (key.bytes != check->signer);

	if (role == 0 || (hbs_load_le32(key.bytes - KEY + RIGHTS) & role) != role) {
		hbs_object(check, HBS_ERROR_RIGHTS);
	}
	if (check->leaf[0] != check->leaf[1]) {
		hbs_object(check, HBS_ERROR_SIGNATURE);
	}
	for (size_t at = (size_t)(key.bytes - list) + key.size; at < end; at += RANGE_SIZE) {
		uint64_t leaf = check->leaf[0];

		if (hbs_load_le64(list + at) <= leaf && leaf <= hbs_load_le64(list + at + 8)) {
			hbs_object(check, HBS_ERROR_REVOKED);
		}
	}
}

/* Every scheme looks at its key first, so an empty signature shows whether the build knows it. */
static bool is_built_in(const struct hbs_key *key)
{
	static const struct hbs_source nothing = {hbs_read_memory, NULL, 0, 0};

	return hbs_verify(key, &nothing, NULL, &nothing) != HBS_ERROR_KEY;
}

void hbs_object_to_keys(struct hbs_check *check, const uint8_t *list)
{
	struct hbs_key key;
	size_t end = HBS_LIST_KEYS;
	bool has_owner = false;

	while (end != hbs_list_size(list)) {
		end = take_key(list, end, &key);
		if (end == 0) {
			hbs_object(check, HBS_ERROR_LIST);
			return;
		}
		if (!has_owner && (hbs_load_le32(key.bytes - KEY + RIGHTS) & HBS_ROLE_TRUST) != 0) {
			has_owner = is_built_in(&key);
		}
	}
	if (!has_owner) {
		hbs_object(check, HBS_ERROR_LOCKOUT);
	}
}

#endif
