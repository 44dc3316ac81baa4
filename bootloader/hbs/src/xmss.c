/*
 * XMSS and XMSS^MT. Section and algorithm numbers are those of RFC 8391.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "schemes.h"
#include "winternitz.h"
#include "xmss_hash.h"
#include "xmss_sets.h"

#if HBS_XMSS_TREES

/* WOTS+ has len chains: a digit each of the message, and three of the checksum (3.1.1, 5.2). */
#define MAX_LEN       (8 * HBS_XMSS_MAX_N / HBS_XMSS_LG_W + 3)
#define L_TREE_HEIGHT (HBS_XMSS_MAX_N == 64 ? 8U : 7U)

#if MAX_LEN > 1 << L_TREE_HEIGHT
#error "The L-tree must have a leaf for every chain"
#endif

enum address_type {
	OTS_ADDRESS,
	L_TREE_ADDRESS,
	TREE_ADDRESS
};

/* A constant in a build without XMSS^MT. */
HBS_INLINE unsigned int layers_of(const struct hbs_xmss_set *set)
{
	return (HBS_XMSSMT_SUITES) != 0 ? set->d : 1;
}

/* Read the index and the randomiser, and hash the message into `digest` (Algorithm 14). */
HBS_OWN_FRAME static uint64_t digest_message(struct hbs_check *check,
					     const struct hbs_xmss_set *set, const uint8_t *root,
					     const struct hbs_message *message, uint8_t *digest)
{
	size_t n = hbs_xmss_n(set->suite);
	uint8_t index_bytes[HBS_XMSS_MAX_N];
	uint8_t buffer[HBS_XMSS_MAX_N];
	struct hbs_hash hash;

	hbs_zero(index_bytes, n);
	hbs_read(check, index_bytes + n - set->index_size, set->index_size);
	hbs_read(check, buffer, n);
	hbs_xmss_start(&hash, set->suite, HBS_XMSS_H_MSG, buffer);
	hbs_hash_update(&hash, root, n);
	hbs_hash_update(&hash, index_bytes, n);
	hbs_hash_message(check, &hash, message, buffer);
	hbs_hash_final(&hash, digest, n);
	return (uint64_t)hbs_load_be32(index_bytes + n - 8) << 32 |
	       hbs_load_be32(index_bytes + n - 4);
}

/*
 * Read a WOTS+ signature over `node`, and replace `node` with the leaf (Algorithms 6 and 8).
 *
 * The L-tree grows as the chains finish, so only one node waits at each height. The last chain
 * rises past the heights where it has no sibling.
 */
HBS_OWN_FRAME static void compute_leaf(struct hbs_check *check, struct hbs_xmss_hash *xmss,
				       uint8_t *node)
{
	size_t n = hbs_xmss_n(xmss->suite);
	uint32_t chains = (uint32_t)hbs_append_checksum(node, n, HBS_XMSS_LG_W);
	uint8_t waiting[L_TREE_HEIGHT][HBS_XMSS_MAX_N];
	uint8_t value[HBS_XMSS_MAX_N];

	for (uint32_t i = 0; i < chains; i++) {
		hbs_read(check, value, n);
		if (hbs_failed(check)) {
			return;
		}
		xmss->address[HBS_XMSS_TYPE] = OTS_ADDRESS;
		xmss->address[HBS_XMSS_CHAIN_OR_HEIGHT] = i;
		hbs_xmss_chain(xmss, value, hbs_digit(node, i, HBS_XMSS_LG_W));

		xmss->address[HBS_XMSS_TYPE] = L_TREE_ADDRESS;
		for (uint32_t height = 0; height < L_TREE_HEIGHT; height++) {
			if ((i >> height) % 2 == 1) {
				xmss->address[HBS_XMSS_CHAIN_OR_HEIGHT] = height;
				hbs_xmss_parent(xmss, i >> (height + 1), value, waiting[height],
						value);
			} else if (i + 1 < chains) {
				hbs_copy(waiting[height], value, n);
				break;
			}
		}
	}
	hbs_copy(node, value, n);
}

/* Read an authentication path, and take `node` from `leaf` up to the root (Algorithm 13). */
HBS_OWN_FRAME static void climb(struct hbs_check *check, struct hbs_xmss_hash *xmss, uint8_t *node,
				uint32_t leaf, unsigned int height)
{
	uint8_t sibling[HBS_XMSS_MAX_N];

	xmss->address[HBS_XMSS_TYPE] = TREE_ADDRESS;
	xmss->address[HBS_XMSS_LEAF] = 0;
	for (uint32_t level = 0; level < height; level++, leaf /= 2) {
		hbs_read(check, sibling, hbs_xmss_n(xmss->suite));
		xmss->address[HBS_XMSS_CHAIN_OR_HEIGHT] = level;
		hbs_xmss_parent(xmss, leaf / 2, node, leaf % 2 ? sibling : node,
				leaf % 2 ? node : sibling);
	}
}

void hbs_xmss_check(struct hbs_check *check, const struct hbs_key *key,
		    const struct hbs_message *message)
{
	uint8_t node[HBS_XMSS_MAX_N + HBS_CHECKSUM_SIZE];
	struct hbs_xmss_hash xmss;
	const struct hbs_xmss_set *set = hbs_xmss_set_of(key);

	if (set == NULL) {
		hbs_fail(check, HBS_ERROR_KEY);
		return;
	}

	size_t n = hbs_xmss_n(set->suite);
	const uint8_t *root = key->bytes + HBS_XMSS_OID_SIZE;
	unsigned int height = set->h / layers_of(set);
	uint64_t index = digest_message(check, set, root, message, node);

	if (index >> set->h != 0) {
		hbs_fail(check, HBS_ERROR_SIGNATURE);
	}
	hbs_note_leaf(check, index);
	xmss.suite = set->suite;
	hbs_xmss_start(&xmss.seeded, set->suite, HBS_XMSS_PRF, root + n);
	for (uint32_t layer = 0; layer < layers_of(set) && !hbs_failed(check); layer++) {
		uint32_t leaf = (uint32_t)index & (((uint32_t)1 << height) - 1);

		index >>= height;
		xmss.address[HBS_XMSS_LAYER] = layer;
		xmss.address[HBS_XMSS_TREE_HIGH] = (uint32_t)(index >> 32);
		xmss.address[HBS_XMSS_TREE_LOW] = (uint32_t)index;
		xmss.address[HBS_XMSS_LEAF] = leaf;
		compute_leaf(check, &xmss, node);
		climb(check, &xmss, node, leaf, height);
	}
	hbs_decide(check, node, root, n);
}

#endif
