/*
 * The keyed hash functions of XMSS (RFC 8391, 5.1; SP 800-208, 5).
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_XMSS_HASH_H
#define HBS_XMSS_HASH_H

#include "backend.h"
#include "hash.h"

#define HBS_XMSS_MAX_N ((HBS_XMSS_TREES & HBS_ANY_N64) != 0 ? 64 : 32)

/* The words of an address (2.5). The last two are set by the functions below. */
enum {
	HBS_XMSS_LAYER,
	HBS_XMSS_TREE_HIGH,
	HBS_XMSS_TREE_LOW,
	HBS_XMSS_TYPE,
	HBS_XMSS_LEAF,
	HBS_XMSS_CHAIN_OR_HEIGHT,
	HBS_XMSS_ADDRESS_WORDS
};

enum hbs_xmss_domain {
	HBS_XMSS_F,
	HBS_XMSS_H,
	HBS_XMSS_H_MSG,
	HBS_XMSS_PRF
};

struct hbs_xmss_hash {
	unsigned int suite;
	uint32_t address[HBS_XMSS_ADDRESS_WORDS];
	/* PRF after its prefix and the public seed. With SHA2-256 this saves every other block. */
	struct hbs_hash seeded;
};

HBS_INLINE size_t hbs_xmss_n(unsigned int suite)
{
	return hbs_suite_n(HBS_XMSS_TREES, suite);
}

/* Start one of the four functions: hash its prefix, then the first `n` bytes of its key. */
void hbs_xmss_start(struct hbs_hash *hash, unsigned int suite, enum hbs_xmss_domain domain,
		    const uint8_t *key);

/* Take `value` from position `step` to the end of its chain (Algorithm 2). */
void hbs_xmss_chain(const struct hbs_xmss_hash *xmss, uint8_t *value, unsigned int step);

/* RAND_HASH (Algorithm 7) for the parent node `index`. `out` may be one of the inputs. */
void hbs_xmss_parent(const struct hbs_xmss_hash *xmss, uint32_t index, uint8_t *out,
		     const uint8_t *left, const uint8_t *right);

#endif /* HBS_XMSS_HASH_H */
