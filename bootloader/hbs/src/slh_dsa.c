/*
 * SLH-DSA. Section and algorithm numbers are those of FIPS 205.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "backend.h"
#include "schemes.h"
#include "slh_dsa_sets.h"
#include "winternitz.h"

#if HBS_SLH_DSA_SUITES

#define BUILT           (HBS_SLH_DSA_SUITES)
#define MAX_N           32
#define MAX_DIGEST_SIZE 64
#define NODE_OFFSET     4

/* A read has a fixed cost, which short nodes share. */
#define SIBLINGS_AT_ONCE 8

/*
 * The offsets in an address, ADRS (4.2), and in the compressed one that SHA-2 hashes (11.2). Of the
 * layer, the tree and the type, these name the low bytes, which are all that a set uses.
 */
#define ADRS_LAYER           3
#define ADRS_TREE            8
#define ADRS_TYPE            19
#define ADRS_KEY_PAIR        20
#define ADRS_CHAIN_OR_HEIGHT 24
#define ADRS_HASH_OR_INDEX   28
#define ADRS_SIZE            32

#define ADRSC_LAYER           0
#define ADRSC_TREE            1
#define ADRSC_TYPE            9
#define ADRSC_KEY_PAIR        10
#define ADRSC_CHAIN_OR_HEIGHT 14
#define ADRSC_HASH_OR_INDEX   18
#define ADRSC_SIZE            22

#define FIELD(slh, name) ((slh)->block + (is_sha2(slh) ? ADRSC_##name : ADRS_##name))

#if ADRSC_SIZE != HBS_SLH_DSA_CHAIN_VALUE || ADRS_SIZE + MAX_N < HBS_SHA256_BLOCK_SIZE
#error "The back end expects a whole block, with the value after a compressed address"
#endif

enum address_type {
	WOTS_HASH,
	WOTS_PK,
	TREE,
	FORS_TREE,
	FORS_ROOTS
};

struct verifier {
	struct hbs_check *check;
	const struct hbs_slh_dsa_set *set;
	unsigned int suite;
	/* The state after PK.seed and its padding: for F, and for H and T. */
	struct hbs_hash seeded_f;
	struct hbs_hash seeded_h;
	/* An address, then one value or two. */
	uint8_t block[ADRS_SIZE + 2 * MAX_N];
	/* Room for the byte in which hbs_sha256_chain() counts, and then the node. */
	uint8_t counted_node[NODE_OFFSET + MAX_N];
};

/*
 * The top of the last tree, which the next layer signs, and at the end the root. Only hashes are
 * written here. Were a sibling ever in its place, one skipped hash would make that the root.
 */
HBS_INLINE uint8_t *node_of(struct verifier *slh)
{
	return slh->counted_node + NODE_OFFSET;
}

HBS_INLINE size_t n_of(const struct verifier *slh)
{
	return hbs_suite_n(BUILT, slh->suite);
}

HBS_INLINE bool is_sha2(const struct verifier *slh)
{
	return hbs_suite_in(BUILT, slh->suite, HBS_ANY_SHA2);
}

HBS_INLINE size_t address_size(const struct verifier *slh)
{
	return is_sha2(slh) ? ADRSC_SIZE : ADRS_SIZE;
}

HBS_INLINE uint8_t *value_of(struct verifier *slh)
{
	return slh->block + address_size(slh);
}

/* Above n = 16, the SHA-2 sets use SHA-512 for everything but F (11.2.2). */
HBS_INLINE unsigned int wide_suite(const struct verifier *slh)
{
	return is_sha2(slh) && n_of(slh) > 16 ? HBS_SHA2_N64 : slh->suite;
}

static void set_tree(struct verifier *slh, unsigned int layer, uint64_t tree)
{
	hbs_zero(slh->block, address_size(slh));
	*FIELD(slh, LAYER) = (uint8_t)layer;
	hbs_store_be32(FIELD(slh, TREE), (uint32_t)(tree >> 32));
	hbs_store_be32(FIELD(slh, TREE) + 4, (uint32_t)tree);
}

static void set_type(struct verifier *slh, enum address_type type, uint32_t key_pair)
{
	*FIELD(slh, TYPE) = (uint8_t)type;
	hbs_store_be32(FIELD(slh, KEY_PAIR), key_pair);
}

HBS_INLINE void set_position(struct verifier *slh, uint32_t chain_or_height, uint32_t hash_or_index)
{
	hbs_store_be32(FIELD(slh, CHAIN_OR_HEIGHT), chain_or_height);
	hbs_store_be32(FIELD(slh, HASH_OR_INDEX), hash_or_index);
}

static void absorb_seed(const struct verifier *slh, struct hbs_hash *hash, unsigned int suite,
			const uint8_t *seed)
{
	static const uint8_t zeros[8] = {0};
	size_t block_size = suite == HBS_SHA2_N64 ? HBS_SHA512_BLOCK_SIZE : HBS_SHA256_BLOCK_SIZE;

	hbs_hash_init(hash, suite);
	hbs_hash_update(hash, seed, n_of(slh));
	for (size_t size = n_of(slh); is_sha2(slh) && size < block_size; size += sizeof(zeros)) {
		hbs_hash_update(hash, zeros, sizeof(zeros));
	}
}

/* Start H or T at the current address. */
static void start_hash(const struct verifier *slh, struct hbs_hash *hash)
{
	hbs_hash_resume(hash, &slh->seeded_h);
	hbs_hash_update(hash, slh->block, address_size(slh));
}

/* Apply F to the value `steps` times, at least once, counting in the address (Algorithm 5). */
static void walk_chain(struct verifier *slh, unsigned int steps)
{
	size_t n = n_of(slh);
	uint8_t *value = value_of(slh);

	if (!is_sha2(slh)) {
		struct hbs_hash hash;

		for (; steps > 0; steps--) {
			start_hash(slh, &hash);
			hbs_hash_update(&hash, value, n);
			hbs_hash_final(&hash, value, n);
			hbs_store_be32(FIELD(slh, HASH_OR_INDEX),
				       hbs_load_be32(FIELD(slh, HASH_OR_INDEX)) + 1);
		}
		return;
	}

	const uint32_t *start = slh->seeded_f.as.sha256.state;

	if (!hbs_arch_slh_dsa_chain(slh->suite, start, slh->block, steps)) {
		hbs_sha256_pad(slh->block, HBS_SHA256_BLOCK_SIZE + ADRSC_SIZE + n);
		hbs_sha256_chain(start, slh->block, value, n, steps);
	}
}

/*
 * climb() for SHA-256 with n = 16, where paths are most of the work. Both children fit in the block
 * of the address, which is padded only once. Each parent goes straight to its side of that block.
 */
HBS_OWN_FRAME static void climb_in_one_block(struct verifier *slh, uint32_t index,
					     unsigned int height)
{
	const size_t n = 16;
	uint8_t siblings[SIBLINGS_AT_ONCE * 16];
	uint8_t *children = slh->block + ADRSC_SIZE;

	hbs_sha256_pad(slh->block, HBS_SHA256_BLOCK_SIZE + ADRSC_SIZE + 2 * n);
	hbs_copy(children + n, children, n);
	for (uint32_t level = 0; level < height; level++) {
		size_t at = level % SIBLINGS_AT_ONCE, rest = height - level;

		if (at == 0) {
			hbs_read(slh->check, siblings,
				 n * (rest < SIBLINGS_AT_ONCE ? rest : SIBLINGS_AT_ONCE));
		}
		hbs_copy(children + n * (1 - index % 2), siblings + n * at, n);
		index /= 2;
		set_position(slh, level + 1, index);
		hbs_sha256_chain(slh->seeded_h.as.sha256.state, slh->block,
				 rest > 1 ? children + n * (index % 2) : node_of(slh), n, 1);
	}
}

HBS_OWN_FRAME static void climb_by_hashes(struct verifier *slh, uint32_t index, unsigned int height)
{
	size_t n = n_of(slh);
	uint8_t *left = value_of(slh);
	struct hbs_hash hash;

	for (uint32_t level = 1; level <= height; level++, index /= 2) {
		hbs_copy(left + n, left, n);
		hbs_read(slh->check, index % 2 ? left : left + n, n);
		set_position(slh, level, index / 2);
		start_hash(slh, &hash);
		hbs_hash_update(&hash, left, 2 * n);
		hbs_hash_final(&hash, level < height ? left : node_of(slh), n);
	}
}

/* Read a path from the value at leaf `index`, and leave its top in the node (Algorithms 11, 17). */
HBS_INLINE void climb(struct verifier *slh, uint32_t index, unsigned int height)
{
	if (hbs_suite_in(BUILT, slh->suite, HBS_SHA2_N16)) {
		climb_in_one_block(slh, index, height);
	} else {
		climb_by_hashes(slh, index, height);
	}
}

/* The `count` bits of `bytes` from bit `first` on, most significant first. At most 8 bytes. */
static uint64_t take_bits(const uint8_t *bytes, size_t first, size_t count)
{
	size_t end = first + count;
	uint64_t bits = 0;

	for (size_t i = first / 8; i < (end + 7) / 8; i++) {
		bits = bits << 8 | (bytes[i] & (i == first / 8 ? 0xFFU >> first % 8 : 0xFFU));
	}
	return bits >> (8 - end % 8) % 8;
}

/* Read a FORS signature over `digest`, and leave its public key in the node (Algorithm 17). */
HBS_OWN_FRAME static void fors_key(struct verifier *slh, const uint8_t *digest, uint32_t key_pair)
{
	size_t n = n_of(slh);
	unsigned int height = slh->set->a;
	struct hbs_hash roots;

	set_type(slh, FORS_ROOTS, key_pair);
	start_hash(slh, &roots);
	set_type(slh, FORS_TREE, key_pair);
	for (uint32_t i = 0; i < slh->set->k && !hbs_failed(slh->check); i++) {
		uint32_t index = i << height | (uint32_t)take_bits(digest, i * height, height);

		hbs_read(slh->check, value_of(slh), n);
		set_position(slh, 0, index);
		walk_chain(slh, 1);
		climb(slh, index, height);
		hbs_hash_update(&roots, node_of(slh), n);
	}
	hbs_hash_final(&roots, node_of(slh), n);
}

/* Read a WOTS+ signature over the node, and leave the public key as the value (Algorithm 8). */
HBS_OWN_FRAME static void wots_key(struct verifier *slh, uint32_t key_pair)
{
	size_t n = n_of(slh);
	unsigned int lg_w = slh->set->lg_w, last = (1U << lg_w) - 1;
	uint32_t chains = (uint32_t)hbs_chain_count(n, lg_w);
	/* A digit of three bits can span two bytes, so they pass through `bits` (Algorithm 4). */
	uint32_t bits = 0, waiting = 0, checksum = 0;
	size_t taken = 0;
	struct hbs_hash ends;

	set_type(slh, WOTS_PK, key_pair);
	start_hash(slh, &ends);
	set_type(slh, WOTS_HASH, key_pair);
	for (uint32_t i = 0; i < chains; i++) {
		if (waiting < lg_w && taken < n) {
			bits = bits << 8 | node_of(slh)[taken++];
			waiting += 8;
		} else if (waiting < lg_w) {
			bits = checksum;
			waiting = (chains - i) * lg_w;
		}
		waiting -= lg_w;

		unsigned int digit = bits >> waiting % 32 & last;

		checksum += last - digit;
		hbs_read(slh->check, value_of(slh), n);
		if (digit < last) {
			set_position(slh, i, digit);
			walk_chain(slh, last - digit);
		}
		hbs_hash_update(&ends, value_of(slh), n);
	}
	hbs_hash_final(&ends, value_of(slh), n);
}

/* Read the randomiser R, and compute at least the m bytes of H_msg (11). */
HBS_OWN_FRAME static void digest_message(struct verifier *slh, const uint8_t *key,
					 const struct hbs_message *message, const uint8_t *prefix,
					 size_t prefix_size, uint8_t digest[MAX_DIGEST_SIZE])
{
	size_t n = n_of(slh);
	size_t hash_size = is_sha2(slh) && n == 16 ? HBS_SHA256_SIZE : MAX_DIGEST_SIZE;
	uint8_t inner[MAX_DIGEST_SIZE + 4];
	uint8_t *randomiser = slh->block;
	struct hbs_hash hash;

	hbs_read(slh->check, randomiser, n);
	hbs_hash_init(&hash, wide_suite(slh));
	hbs_hash_update(&hash, randomiser, n);
	hbs_hash_update(&hash, key, 2 * n);
	hbs_hash_update(&hash, prefix, prefix_size);
	hbs_hash_message(slh->check, &hash, message, inner);
	hbs_hash_final(&hash, is_sha2(slh) ? inner : digest, hash_size);

	/* The SHA-2 sets stretch that hash with MGF1. */
	for (size_t i = 0; is_sha2(slh) && i * hash_size < slh->set->m; i++) {
		hbs_store_be32(inner + hash_size, (uint32_t)i);
		hbs_hash_init(&hash, wide_suite(slh));
		hbs_hash_update(&hash, randomiser, n);
		hbs_hash_update(&hash, key, n);
		hbs_hash_update(&hash, inner, hash_size + 4);
		hbs_hash_final(&hash, digest + i * hash_size, hash_size);
	}
}

static size_t padded_bits(size_t bits)
{
	return (bits + 7) / 8 * 8;
}

void hbs_slh_dsa_check(struct hbs_check *check, const struct hbs_key *key,
		       const struct hbs_message *message, const uint8_t *prefix, size_t prefix_size)
{
	uint8_t digest[MAX_DIGEST_SIZE];
	struct verifier slh;

	slh.set = hbs_slh_dsa_set_of(key);
	if (slh.set == NULL) {
		hbs_fail(check, HBS_ERROR_KEY);
		return;
	}
	slh.check = check;
	hbs_zero(slh.counted_node, sizeof(slh.counted_node));
	slh.suite = slh.set->suite;
	hbs_zero(digest, sizeof(digest)); /* no glitch may leave an earlier image's digest here */
	digest_message(&slh, key->bytes, message, prefix, prefix_size, digest);
	absorb_seed(&slh, &slh.seeded_f, slh.suite, key->bytes);
	if (wide_suite(&slh) == slh.suite) {
		hbs_hash_resume(&slh.seeded_h, &slh.seeded_f);
	} else {
		absorb_seed(&slh, &slh.seeded_h, wide_suite(&slh), key->bytes);
	}

	/* Algorithm 20: the digest is the FORS message, tree and leaf, each in whole bytes. */
	unsigned int height = slh.set->h_prime;
	size_t tree_bits = slh.set->h - height;
	size_t tree_end = padded_bits((size_t)slh.set->k * slh.set->a) + padded_bits(tree_bits);
	uint64_t tree = take_bits(digest, tree_end - tree_bits, tree_bits);
	uint32_t leaf =
		(uint32_t)take_bits(digest, tree_end + padded_bits(height) - height, height);

	set_tree(&slh, 0, tree);
	fors_key(&slh, digest, leaf);
	for (unsigned int layer = 0; layer < slh.set->d && !hbs_failed(check); layer++) {
		set_tree(&slh, layer, tree);
		wots_key(&slh, leaf);
		set_type(&slh, TREE, 0);
		climb(&slh, leaf, height);
		leaf = (uint32_t)tree & (((uint32_t)1 << height) - 1);
		tree >>= height;
	}
	hbs_decide(check, node_of(&slh), key->bytes + n_of(&slh), n_of(&slh));
}

#endif
