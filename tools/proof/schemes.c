/*
 * hbs_check_signature(), on any signature, under a key of each parameter set.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "contracts.h"

static void verify_anything(uint16_t scheme, const uint8_t *bytes, size_t size,
			    const uint8_t *parameters)
{
	const struct hbs_key key = {scheme, (uint16_t)size, bytes, parameters};
	const struct hbs_source storage = any_source();
	struct hbs_check check;

	/* The verdict is volatile, so Eva already takes it for unknown at every read. */
	hbs_begin(&check, &storage);
	hbs_check_signature(&check, &key, ANY_SOUND_MESSAGE);
}

/* The cases are the LM-OTS types, each with any height. */
void prove_lms_tree(size_t ots)
{
	const struct hbs_source storage = any_source();
	struct hbs_lms_tree tree;
	struct hbs_check check;

	tree.key = any_bytes(HBS_LMS_KEY_ROOT);
	tree.suite = (uint8_t)(1U << ots / 4);
	tree.w = (uint8_t)(1U << ots % 4);
	tree.height = (uint8_t)any_size(5, 25);
	hbs_begin(&check, &storage);
	hbs_lms_root(&check, &tree, ANY_SOUND_MESSAGE);
}

/* The key of one tree of this suite, with any w and any height, after `prefix` unknown bytes. */
static uint8_t *any_lms_key(size_t suite, size_t prefix, size_t *size)
{
	*size = prefix + HBS_LMS_KEY_ROOT + (suite % 2 ? 24 : 32);

	uint8_t *key = any_bytes(*size);

	hbs_store_be32(key + prefix, (uint32_t)(5 + 5 * suite + any_size(0, 4)));
	hbs_store_be32(key + prefix + HBS_LMS_KEY_OTS_TYPE,
		       (uint32_t)(1 + 4 * suite + any_size(0, 3)));
	return key;
}

void prove_lms(size_t suite)
{
	size_t size;
	const uint8_t *key = any_lms_key(suite, 0, &size);

	verify_anything(HBS_SCHEME_LMS, key, size, NULL);
}

/* Eight cases for each suite: one to eight levels, whose types the key may or may not name. */
void prove_hss(size_t number)
{
	size_t levels = 1 + number % 8;
	const uint8_t *lower_types = any_bytes(2 * (levels - 1));
	size_t size;
	uint8_t *key = any_lms_key(number / 8, 4, &size);

	hbs_store_be32(key, (uint32_t)levels);
	verify_anything(HBS_SCHEME_HSS, key, size, any_size(0, 1) ? lower_types : NULL);
}

#if HBS_XMSS_TREES
/* Make all that SEEDED promises, and no more. Return n. */
static size_t any_midstate(struct hbs_xmss_hash *xmss, size_t number)
{
	static const uint16_t suites[7] = {1, 2, 4, 8, 64, 128, 256};
	uint8_t nothing;

	xmss->suite = suites[number];
	hbs_hash_init(&xmss->seeded, xmss->suite);
	hbs_hash_update(&xmss->seeded, &nothing, 0);
	return hbs_xmss_n(xmss->suite);
}

void prove_xmss_hash(size_t suite)
{
	struct hbs_xmss_hash xmss;
	size_t n = any_midstate(&xmss, suite);

	scramble((uint8_t *)xmss.address, sizeof(xmss.address));
	hbs_xmss_chain(&xmss, any_bytes(n), (unsigned int)any_size(0, UINT32_MAX));
	hbs_xmss_parent(&xmss, (uint32_t)any_size(0, UINT32_MAX), malloc(n), any_bytes(n),
			any_bytes(n));
}

/* In xmss_leaf.h. */
void call_compute_leaf(struct hbs_check *check, struct hbs_xmss_hash *xmss, uint8_t *node);

void prove_xmss_leaf(size_t suite)
{
	const struct hbs_source storage = any_source();
	struct hbs_xmss_hash xmss;
	struct hbs_check check;
	size_t n = any_midstate(&xmss, suite);
	uint8_t *node = malloc(n + HBS_CHECKSUM_SIZE);

	scramble(node, n);
	scramble((uint8_t *)xmss.address, HBS_XMSS_TYPE * sizeof(uint32_t));
	scramble((uint8_t *)&xmss.address[HBS_XMSS_LEAF], sizeof(uint32_t));
	hbs_begin(&check, &storage);
	call_compute_leaf(&check, &xmss, node);
}
#endif

static void prove_xmss_code(uint16_t scheme, size_t code, size_t codes_per_suite)
{
	static const uint8_t n[7] = {32, 64, 32, 64, 24, 32, 24};
	size_t size = 4 + 2 * (size_t)n[code / codes_per_suite];
	uint8_t *key = any_bytes(size);

	hbs_store_be32(key, (uint32_t)(1 + code));
	verify_anything(scheme, key, size, NULL);
}

void prove_xmss(size_t code)
{
	prove_xmss_code(HBS_SCHEME_XMSS, code, 3);
}

void prove_xmssmt(size_t code)
{
	prove_xmss_code(HBS_SCHEME_XMSSMT, code, 8);
}

void prove_slh_dsa(size_t set)
{
	/* The twelve sets of FIPS 205, and then the six drafts. */
	size_t size = 32 + 16 * ((set < 12 ? set / 2 : set) % 3);
	uint8_t *key = any_bytes(size);
	uint8_t arc = (uint8_t)(set < 12 ? 20 + set : 128 + set - 12);

	verify_anything(HBS_SCHEME_SLH_DSA, key, size, &arc);
}
