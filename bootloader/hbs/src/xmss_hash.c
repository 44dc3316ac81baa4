/*
 * The keyed hash functions of XMSS.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "xmss_hash.h"

#if HBS_XMSS_TREES

/* The last two words of an address, as offsets in bytes (RFC 8391, 2.5). */
#define STEP_OR_INDEX (sizeof(uint32_t) * HBS_XMSS_ADDRESS_WORDS)
#define KEY_AND_MASK  (STEP_OR_INDEX + 4)
#define ADDRESS_SIZE  (KEY_AND_MASK + 4)

/*
 * Write the prefix that names one of the four functions, so that it ends at `end`. It is
 * toByte(domain, n), but for n = 24 toByte(domain, 4) (SP 800-208, 5.2 and 5.4).
 */
static uint8_t *put_prefix(uint8_t *end, size_t n, enum hbs_xmss_domain domain)
{
	size_t size = n == 24 ? 4 : n;
	uint8_t *prefix = end - size;

	hbs_zero(prefix, size);
	prefix[size - 1] = (uint8_t)domain;
	return prefix;
}

void hbs_xmss_start(struct hbs_hash *hash, unsigned int suite, enum hbs_xmss_domain domain,
		    const uint8_t *key)
{
	uint8_t buffer[HBS_XMSS_MAX_N];
	uint8_t *end = buffer + sizeof(buffer);
	const uint8_t *prefix = put_prefix(end, hbs_xmss_n(suite), domain);

	hbs_hash_init(hash, suite);
	hbs_hash_update(hash, prefix, (size_t)(end - prefix));
	hbs_hash_update(hash, key, hbs_xmss_n(suite));
}

static void apply_mask(uint8_t *mask, const uint8_t *input, size_t n)
{
	for (size_t i = 0; i < n; i += 4) {
		hbs_store_be32(mask + i, hbs_load_be32(mask + i) ^ hbs_load_be32(input + i));
	}
}

/* F of one input or H of two, each under its mask. `position` is word 6 of the address. */
static void masked_hash(const struct hbs_xmss_hash *xmss, uint32_t position, uint8_t *out,
			const uint8_t *left, const uint8_t *right)
{
	size_t n = hbs_xmss_n(xmss->suite);
	size_t parts = right != NULL ? 3 : 2;
	/* The address, which the prefix later replaces; then the key and the masks. */
	uint8_t buffer[4 * HBS_XMSS_MAX_N];
	uint8_t *key = buffer + HBS_XMSS_MAX_N;
	struct hbs_hash hash;

	hbs_store_words(buffer, xmss->address, HBS_XMSS_ADDRESS_WORDS);
	hbs_store_be32(buffer + STEP_OR_INDEX, position);
	for (size_t i = 0; i < parts; i++) {
		hbs_store_be32(buffer + KEY_AND_MASK, (uint32_t)i);
		hbs_hash_resume(&hash, &xmss->seeded);
		hbs_hash_update(&hash, buffer, ADDRESS_SIZE);
		hbs_hash_final(&hash, key + i * n, n);
	}
	apply_mask(key + n, left, n);
	if (right != NULL) {
		apply_mask(key + 2 * n, right, n);
	}

	const uint8_t *input = put_prefix(key, n, right != NULL ? HBS_XMSS_H : HBS_XMSS_F);

	hbs_hash_init(&hash, xmss->suite);
	hbs_hash_update(&hash, input, (size_t)(key - input) + parts * n);
	hbs_hash_final(&hash, out, n);
}

HBS_INLINE bool is_sha2_256(const struct hbs_xmss_hash *xmss)
{
	return hbs_suite_in(HBS_XMSS_TREES, xmss->suite, HBS_SHA2_N32);
}

void hbs_xmss_chain(const struct hbs_xmss_hash *xmss, uint8_t *value, unsigned int step)
{
	if (is_sha2_256(xmss) &&
	    hbs_arch_xmss_chain(xmss->seeded.as.sha256.state, xmss->address, value, step)) {
		return;
	}
	for (; step < HBS_XMSS_W - 1; step++) {
		masked_hash(xmss, step, value, value, NULL);
	}
}

void hbs_xmss_parent(const struct hbs_xmss_hash *xmss, uint32_t index, uint8_t *out,
		     const uint8_t *left, const uint8_t *right)
{
	if (is_sha2_256(xmss) && hbs_arch_xmss_parent(xmss->seeded.as.sha256.state, xmss->address,
						      index, out, left, right)) {
		return;
	}
	masked_hash(xmss, index, out, left, right);
}

#endif
