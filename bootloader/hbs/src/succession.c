/*
 * Which list may replace which.
 *
 * A list is read from storage once, into `trust->next`, and is verified and used from there. The
 * hardening is that of boot.c: every objection is made twice, and only a verdict that is tested
 * twice lets a list be copied to where it counts.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "trust.h"

#ifdef HBS_TRUST

/* What lies between a list and its signature. */
#define SIGNER_SCHEME  HBS_DIGEST_SIZE
#define SIGNATURE_SIZE (SIGNER_SCHEME + 2)
#define SIGNER_SIZE    (SIGNATURE_SIZE + 2)

/* The second test of a verdict. As a mere branch, a skipped return would run on into the copy. */
HBS_OPAQUE static size_t accepted_size(const uint8_t *list, const volatile hbs_result *verdict)
{
	return *verdict == HBS_OK ? hbs_list_size(list) : 0;
}

HBS_OPAQUE bool hbs_adopt_list(uint8_t *to, const uint8_t *from, const volatile hbs_result *verdict)
{
	if (*verdict != HBS_OK) {
		return false;
	}
	hbs_copy(to, from, accepted_size(from, verdict));
	if (hbs_list_size(from) != 0 && hbs_equal(to, from, hbs_list_size(from))) {
		return true;
	}
	hbs_zero(to, HBS_LIST_KEYS);
	return false;
}

HBS_OPAQUE static void object_to_successor(struct hbs_check *check, const struct hbs_trust *trust)
{
	if (!hbs_equal(trust->next + HBS_LIST_PRODUCT, trust->list + HBS_LIST_PRODUCT,
		       HBS_LIST_PRODUCT_SIZE)) {
		hbs_object(check, HBS_ERROR_PRODUCT);
	}
	if (hbs_list_serial(trust->next) <= hbs_list_serial(trust->list)) {
		hbs_object(check, HBS_ERROR_SERIAL);
	}
	if (!hbs_equal(trust->next, (const uint8_t *)HBS_LIST_LABEL, HBS_LIST_PRODUCT)) {
		hbs_object(check, HBS_ERROR_LIST);
	}
}

/* Read one signed list from `walk`, and make it `trust->list` if it is a valid successor. */
static hbs_result try_successor(struct hbs_trust *trust, struct hbs_check *walk)
{
	uint8_t signer[SIGNER_SIZE];
	struct hbs_check check;

	hbs_read(walk, trust->next, HBS_LIST_KEYS);

	const struct hbs_source list = {hbs_read_memory, trust->next, 0,
					hbs_list_size(trust->next)};
	const struct hbs_message message = {&list, NULL};

	if (list.size <= HBS_LIST_KEYS) {
		hbs_fail(walk, HBS_ERROR_LIST);
		return HBS_ERROR_LIST;
	}
	hbs_read(walk, trust->next + HBS_LIST_KEYS, list.size - HBS_LIST_KEYS);
	hbs_read(walk, signer, sizeof(signer));

	const struct hbs_source signature = {walk->source->read, walk->source->context,
					     walk->position,
					     hbs_load_le16(signer + SIGNATURE_SIZE)};

	hbs_skip(walk, signature.size);
	if (hbs_failed(walk)) {
		return HBS_ERROR_LIST;
	}

	/* Coming first, this also spares a list that the device is past its verification. */
	hbs_begin(&check, &signature);
	object_to_successor(&check, trust);
	if (hbs_failed(&check)) {
		return check.verdict;
	}
	hbs_check_listed(&check, trust->list, hbs_load_le16(signer + SIGNER_SCHEME), signer,
			 &message);
	object_to_successor(&check, trust);
	hbs_object_to_signer(&check, trust->list, HBS_ROLE_TRUST);
	hbs_object_to_signer(&check, trust->list, HBS_ROLE_TRUST);
	if (check.verdict == HBS_OK) {
		hbs_object_to_keys(&check, trust->next);
	}
	(void)hbs_adopt_list(trust->list, trust->next, &check.verdict);
	return check.verdict;
}

hbs_result hbs_trust_follow(struct hbs_trust *trust, const struct hbs_source *lists)
{
	struct hbs_check walk;

	trust->list_result = HBS_OK;
	hbs_zero(trust->list, HBS_LIST_KEYS);
	if (!hbs_adopt_list(trust->list, hbs_stored_list(&trust->store), &trust->store.state)) {
		return HBS_ERROR_STORE;
	}
	hbs_begin(&walk, lists);
	while (walk.left > 0 && !hbs_failed(&walk)) {
		trust->list_result = try_successor(trust, &walk);
	}
	return trust->store.state;
}

#endif
