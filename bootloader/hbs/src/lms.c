/*
 * LMS. Section and algorithm numbers are those of RFC 8554.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "backend.h"
#include "lms.h"
#include "schemes.h"

#if HBS_LMS_TREES

/* Every hash starts with I, a 32-bit number and a 16-bit tag. A chain step adds j and the value. */
#define NUMBER      HBS_LMS_I_SIZE
#define TAG         (NUMBER + 4)
#define PREFIX_SIZE (TAG + 2)
#define STEP        PREFIX_SIZE
#define VALUE       (STEP + 1)

#if VALUE != HBS_LMS_CHAIN_VALUE
#error "The back end expects the value elsewhere"
#endif
#if VALUE + HBS_LMS_MAX_N + 1 + 8 > HBS_SHA256_BLOCK_SIZE || HBS_MESSAGE_CHUNK > HBS_LMS_MAX_N
#error "One block must hold a chain step with its padding, or a chunk of the message"
#endif

/* The tags that keep the hashes apart (4.3, 5.3). */
#define D_PBLC 0x8080
#define D_MESG 0x8181
#define D_LEAF 0x8282
#define D_INTR 0x8383

HBS_OWN_FRAME static void start_hash(struct hbs_hash *hash, const struct hbs_lms_tree *tree,
				     uint8_t block[PREFIX_SIZE], uint32_t tag)
{
	hbs_store_be16(block + TAG, tag);
	hbs_hash_init(hash, tree->suite);
	hbs_hash_update(hash, block, PREFIX_SIZE);
}

#ifdef HBS_SHA256_MESSAGES
/* Take as many of the steps as the engine will, and return how many are left. */
HBS_OWN_FRAME static unsigned int offer_chain(uint8_t block[HBS_SHA256_BLOCK_SIZE], size_t n,
					      unsigned int steps)
{
	uint8_t digest[HBS_SHA256_SIZE];

	for (; steps > 0 && hbs_sha256_message(digest, block, VALUE + n) == 0; steps--) {
		hbs_copy(block + VALUE, digest, n);
		block[STEP] = (uint8_t)(block[STEP] + 1);
	}
	return steps;
}
#endif

/* Advance the value in `block` by `steps`, at least one. */
HBS_INLINE void walk_chain(const struct hbs_lms_tree *tree, uint8_t block[HBS_SHA256_BLOCK_SIZE],
			   unsigned int steps)
{
	size_t n = hbs_lms_n(tree);

#ifdef HBS_SHA256_MESSAGES
	if (hbs_suite_in(HBS_LMS_TREES, tree->suite, HBS_ANY_SHA2)) {
		steps = offer_chain(block, n, steps);
		if (steps == 0) {
			return;
		}
	}
#endif
	if (!hbs_suite_in(HBS_LMS_TREES, tree->suite, HBS_ANY_SHA2)) {
		struct hbs_hash hash;

		if (hbs_arch_lms_shake_chain(tree->suite, block, steps)) {
			return;
		}
		for (; steps > 0; steps--) {
			hbs_hash_init(&hash, tree->suite);
			hbs_hash_update(&hash, block, VALUE + n);
			hbs_hash_final(&hash, block + VALUE, n);
			block[STEP] = (uint8_t)(block[STEP] + 1);
		}
	} else if (!hbs_arch_lms_chain(tree->suite, hbs_sha256_iv, block, steps)) {
		hbs_sha256_pad(block, VALUE + n);
		hbs_sha256_chain(hbs_sha256_iv, block, block + VALUE, n, steps);
	}
}

/* The candidate LM-OTS public key, into `tree->node` (Algorithm 4b, step 3). */
HBS_INLINE void ots_key(struct hbs_check *check, struct hbs_lms_tree *tree,
			const struct hbs_message *message, struct hbs_hash *hash,
			uint8_t block[HBS_SHA256_BLOCK_SIZE])
{
	size_t n = hbs_lms_n(tree);

	start_hash(hash, tree, block, D_MESG);
	hbs_read(check, block + VALUE, n);
	hbs_hash_update(hash, block + VALUE, n);
	hbs_hash_message(check, hash, message, block + VALUE);
	hbs_hash_final(hash, tree->node, n);

	size_t chains = hbs_append_checksum(tree->node, n, tree->w);

	start_hash(hash, tree, block, D_PBLC);
	for (size_t i = 0; i < chains; i++) {
		unsigned int digit = hbs_digit(tree->node, i, tree->w);
		unsigned int steps = (1U << tree->w) - 1 - digit;

		hbs_read(check, block + VALUE, n);
		if (steps > 0) {
			hbs_store_be16(block + TAG, (uint32_t)i);
			block[STEP] = (uint8_t)digit;
			walk_chain(tree, block, steps);
		}
		hbs_hash_update(hash, block + VALUE, n);
	}
	hbs_hash_final(hash, tree->node, n);
}

/* A type code in the signature chooses nothing. It only has to repeat the key's. */
static void expect_type(struct hbs_check *check, const uint8_t type[4])
{
	if (hbs_read_be32(check) != hbs_load_be32(type)) {
		hbs_fail(check, HBS_ERROR_SIGNATURE);
	}
}

void hbs_lms_root(struct hbs_check *check, struct hbs_lms_tree *tree,
		  const struct hbs_message *message)
{
	size_t n = hbs_lms_n(tree);
	uint8_t block[HBS_SHA256_BLOCK_SIZE];
	uint8_t *sibling = block + VALUE;
	struct hbs_hash hash;
	uint32_t number = hbs_read_be32(check);

	if (number >> tree->height != 0) {
		hbs_fail(check, HBS_ERROR_SIGNATURE);
	}
	hbs_note_level(check, number, &tree->height);
	hbs_copy(block, tree->key + HBS_LMS_KEY_I, HBS_LMS_I_SIZE);
	hbs_store_be32(block + NUMBER, number);
	expect_type(check, tree->key + HBS_LMS_KEY_OTS_TYPE);
	ots_key(check, tree, message, &hash, block);
	expect_type(check, tree->key);

	number |= (uint32_t)1 << tree->height;
	hbs_store_be32(block + NUMBER, number);
	start_hash(&hash, tree, block, D_LEAF);
	hbs_hash_update(&hash, tree->node, n);
	hbs_hash_final(&hash, tree->node, n);

	for (unsigned int left = tree->height; left > 0; left--, number /= 2) {
		hbs_read(check, sibling, n);
		hbs_store_be32(block + NUMBER, number / 2);
		start_hash(&hash, tree, block, D_INTR);
		hbs_hash_update(&hash, number % 2 ? sibling : tree->node, n);
		hbs_hash_update(&hash, number % 2 ? tree->node : sibling, n);
		hbs_hash_final(&hash, tree->node, n);
	}
}

#endif

#if HBS_LMS_SUITES

void hbs_lms_check(struct hbs_check *check, const struct hbs_key *key,
		   const struct hbs_message *message)
{
	struct hbs_lms_tree tree;

	if (!hbs_lms_open(&tree, key->bytes, key->size, HBS_LMS_SUITES)) {
		hbs_fail(check, HBS_ERROR_KEY);
		return;
	}
	hbs_lms_root(check, &tree, message);
	hbs_decide(check, tree.node, tree.key + HBS_LMS_KEY_ROOT, hbs_lms_n(&tree));
}

#endif
