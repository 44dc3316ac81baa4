/*
 * The seams of the proof. One obligation shows that a function keeps its contract and has no
 * undefined behaviour. The others use the contract, and show that each call meets `requires`.
 *
 * SHA-256 has one more invariant, which no caller sees because none writes the fields: the block is
 * initialised up to size % 64. primitives.c assumes it on entry, and asserts it after init and
 * update.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef PROOF_CONTRACTS_H
#define PROOF_CONTRACTS_H

#include "lms.h"
#include "schemes.h"
#include "trust.h"
#include "unknown.h"
#include "xmss_hash.h"

/* The contracts are proved up to this size, and `requires` holds the callers to it. */
#ifndef HBS_TRUST
#define LONGEST_PIECE 256
#else
/* A list or a record is longer. That the contracts hold for those sizes too is an assumption. */
#define LONGEST_PIECE HBS_STORE_RECORD_SIZE
#endif

/*
 * Stands for every message that is SOUND. It is too short to read, so a scheme can only hand it to
 * hbs_hash_message().
 */
extern char one_byte;
#define ANY_SOUND_MESSAGE ((const struct hbs_message *)&one_byte)

/* NOLINTBEGIN(bugprone-macro-parentheses): these macros are ACSL, not C */
/* clang-format off */
#define BYTES(p, size)    ((const uint8_t *)(p) + (0 .. (size) - 1))
#define WRITABLE(p, size) \valid((p) + (0 .. (size) - 1))
#define WRITTEN(p, size)  \initialized((p) + (0 .. (size) - 1))
#define READABLE(p, size) (\valid_read(BYTES(p, size)) && \initialized(BYTES(p, size)))

#define SHA256_OPEN(hash) (\initialized(&(hash)->size) && \initialized(&(hash)->state))
#define SHA512_OPEN(hash) (SHA256_OPEN(hash) && \initialized(&(hash)->block))
#define SHAKE_OPEN(hash) \
	(\initialized(hash) && (hash)->used < (hash)->rate && \
	 ((hash)->rate == HBS_SHAKE128_RATE || (hash)->rate == HBS_SHAKE256_RATE))

/*@ requires size <= LONGEST_PIECE && WRITABLE(to, size) && READABLE(from, size);
    requires \separated(BYTES(to, size), BYTES(from, size));
    assigns to[0 .. size - 1] \from from[0 .. size - 1];
    ensures WRITTEN(to, size);
*/
void hbs_copy(uint8_t *to, const uint8_t *from, size_t size);

/*@ requires size <= LONGEST_PIECE && WRITABLE(bytes, size);
    assigns bytes[0 .. size - 1] \from \nothing;
    ensures WRITTEN(bytes, size);
*/
void hbs_zero(uint8_t *bytes, size_t size);

/*@ requires count == 4 || count == 6 || count == 8;
    requires WRITABLE(bytes, 4 * count) && READABLE(words, 4 * count);
    assigns bytes[0 .. 4 * count - 1] \from words[0 .. count - 1];
    ensures WRITTEN(bytes, 4 * count);
*/
void hbs_store_words(uint8_t *bytes, const uint32_t *words, size_t count);

/*@ requires 1 <= count <= LONGEST_PIECE / 64 && READABLE(blocks, 64 * count);
    requires WRITABLE(state, 8) && WRITTEN(state, 8);
    assigns state[0 .. 7] \from state[0 .. 7], blocks[0 .. 64 * count - 1];
    ensures WRITTEN(state, 8);
*/
void hbs_sha256_blocks(uint32_t state[8], const uint8_t *blocks, size_t count);

/*@ requires \valid(hash) && SHA256_OPEN(hash) && \separated(hash, BYTES(data, size));
    requires size <= LONGEST_PIECE && READABLE(data, size);
    assigns *hash, piece_size \from *hash, *BYTES(data, size);
    ensures SHA256_OPEN(hash) && piece_size == 0;
*/
void hbs_sha256_update(struct hbs_sha256 *hash, const void *data, size_t size);

/*@ requires \valid(hash) && SHA256_OPEN(hash) && \separated(hash, BYTES(out, size));
    requires \subset(size, {16, 24, 32}) && WRITABLE(out, size);
    assigns *hash, out[0 .. size - 1] \from *hash;
    ensures WRITTEN(out, size);
*/
void hbs_sha256_truncate(struct hbs_sha256 *hash, uint8_t *out, size_t size);

/*@ requires \valid(hash) && SHA512_OPEN(hash) && \separated(hash, BYTES(data, size));
    requires size <= LONGEST_PIECE && READABLE(data, size);
    assigns *hash, piece_size \from *hash, data[0 .. size - 1];
    ensures SHA512_OPEN(hash) && piece_size == 0;
*/
void hbs_sha512_update(struct hbs_sha512 *hash, const uint8_t *data, size_t size);

/*@ requires \valid(hash) && SHA512_OPEN(hash) && \separated(hash, BYTES(out, size));
    requires \subset(size, {16, 24, 32, 64}) && WRITABLE(out, size);
    assigns *hash, out[0 .. size - 1] \from *hash;
    ensures WRITTEN(out, size);
*/
void hbs_sha512_final(struct hbs_sha512 *hash, uint8_t *out, size_t size);

/*@ requires \valid(hash) && SHAKE_OPEN(hash) && \separated(hash, BYTES(data, size));
    requires size <= LONGEST_PIECE && READABLE(data, size);
    assigns hash->lanes[0 .. 24], hash->used, piece_size \from *hash, data[0 .. size - 1];
    ensures SHAKE_OPEN(hash) && piece_size == 0;
*/
void hbs_shake_update(struct hbs_shake *hash, const uint8_t *data, size_t size);

/*@ requires \valid(hash) && SHAKE_OPEN(hash) && \separated(hash, BYTES(out, size));
    requires \subset(size, {16, 24, 32, 64}) && WRITABLE(out, size);
    assigns hash->lanes[0 .. 24], out[0 .. size - 1] \from *hash;
    ensures WRITTEN(out, size);
*/
void hbs_shake_final(struct hbs_shake *hash, uint8_t *out, size_t size);

/* With only SHA-256 to choose from, struct hbs_hash names no suite. */
#if HBS_WITH_SHAKE || HBS_WITH_SHA512
#define SUITE (hash->suite)
#else
#define SUITE HBS_SHA2_N32
#endif

#ifndef HBS_TRUST
#define MESSAGE_SIZE(size) (size == 32 || size == 48 || size == 56)
#define PROGRESS(check)    check->position, check->left, check->verdict
#else
#define MESSAGE_SIZE(size) (size <= HBS_LIST_MAX_SIZE)
#define PROGRESS(check)    check->position, check->left, check->verdict, check->leaf[0 .. 1]
#endif

/* A message is in any storage, or it is a digest, an HSS level's key or a list in memory. */
#define IN_MEMORY(source) \
	((source)->read == &hbs_read_memory && (source)->offset == 0 && \
	 MESSAGE_SIZE((source)->size) && READABLE((source)->context, (source)->size))
#define SOUND(message) \
	(\valid_read(message) && \initialized(message) && \
	 \valid_read(message->source) && \initialized(message->source) && \
	 (message->source->read == &read_anything || IN_MEMORY(message->source)) && \
	 (message->counter == \null || READABLE(message->counter, HBS_COUNTER_SIZE)))
/* An obligation that follows hbs_read() into its body may let it call any function. */
#ifdef ANY_READER
#define READER(source) (0 == 0)
#else
#define READER(source) ((source)->read == &read_anything)
#endif
#define UNDER_WAY(check) \
	(\valid(check) && \initialized(check) && \valid_read(check->source) && \
	 \initialized(check->source) && READER(check->source))

/*@ requires UNDER_WAY(check) && size <= LONGEST_PIECE && WRITABLE(out, size);
    requires \separated(check, BYTES(out, size));
    assigns PROGRESS(check), out[0 .. size - 1] \from check->position, check->left;
    ensures WRITTEN(out, size);
*/
void hbs_read(struct hbs_check *check, uint8_t *out, size_t size);

/*@ requires UNDER_WAY(check);
    requires \valid(hash) && WRITABLE(buffer, HBS_MESSAGE_CHUNK);
    requires message == ANY_SOUND_MESSAGE || SOUND(message);
    requires \separated(check, hash, BYTES(buffer, HBS_MESSAGE_CHUNK));
    assigns check->verdict, hash->as, buffer[0 .. HBS_MESSAGE_CHUNK - 1] \from hash->as;
    behavior sha256:
      assumes SUITE == HBS_SHA2_N16 || SUITE == HBS_SHA2_N24 || SUITE == HBS_SHA2_N32;
      requires SHA256_OPEN(&hash->as.sha256);
      ensures SHA256_OPEN(&hash->as.sha256);
#if HBS_WITH_SHA512
    behavior sha512:
      assumes SUITE == HBS_SHA2_N64;
      requires SHA512_OPEN(&hash->as.sha512);
      ensures SHA512_OPEN(&hash->as.sha512);
#endif
#if HBS_WITH_SHAKE
    behavior shake:
      assumes SUITE == HBS_SHAKE128_N32 || SUITE == HBS_SHAKE256_N16 ||
	      SUITE == HBS_SHAKE256_N24 || SUITE == HBS_SHAKE256_N32 || SUITE == HBS_SHAKE256_N64;
      requires SHAKE_OPEN(&hash->as.shake);
      ensures hash->as.shake.rate == \old(hash->as.shake.rate);
      ensures SHAKE_OPEN(&hash->as.shake);
#endif
    complete behaviors;
*/
void hbs_hash_message(struct hbs_check *check, struct hbs_hash *hash,
		      const struct hbs_message *message, uint8_t buffer[HBS_MESSAGE_CHUNK]);

#define LMS_N(tree) (tree->suite == HBS_SHA2_N24 || tree->suite == HBS_SHAKE256_N24 ? 24 : 32)

/*@ requires UNDER_WAY(check) && \valid(tree);
    requires message == ANY_SOUND_MESSAGE || SOUND(message);
    requires \initialized(&tree->key) && READABLE(tree->key, HBS_LMS_KEY_ROOT);
    requires \initialized(&tree->suite) && \initialized(&tree->w) && \initialized(&tree->height);
    requires \subset(tree->suite, {1, 2, 4, 8}) && (tree->suite & HBS_LMS_TREES) != 0;
    requires \subset(tree->w, {1, 2, 4, 8}) && 5 <= tree->height <= 25;
    assigns PROGRESS(check), tree->node[..] \from check->position, check->left;
    ensures WRITTEN(&tree->node[0], LMS_N(tree));
*/
void hbs_lms_root(struct hbs_check *check, struct hbs_lms_tree *tree,
		  const struct hbs_message *message);

#define XMSS_N(xmss) \
	((xmss->suite & HBS_ANY_N64) != 0 ? 64 : (xmss->suite & HBS_ANY_N24) != 0 ? 24 : 32)

/* The suite is built in, and PRF's midstate is an open hash of that suite. */
#if HBS_WITH_SHAKE || HBS_WITH_SHA512
#define MIDSTATE(xmss) \
	(\initialized(&xmss->seeded.suite) && xmss->seeded.suite == xmss->suite && \
	 ((xmss->suite & (HBS_SHA2_N24 | HBS_SHA2_N32)) != 0 ==> \
		SHA256_OPEN(&xmss->seeded.as.sha256)) && \
	 (xmss->suite == HBS_SHA2_N64 ==> SHA512_OPEN(&xmss->seeded.as.sha512)) && \
	 ((xmss->suite & HBS_ANY_SHA2) == 0 ==> SHAKE_OPEN(&xmss->seeded.as.shake)))
#else
#define MIDSTATE(xmss) SHA256_OPEN(&xmss->seeded.as.sha256)
#endif
#define SEEDED(xmss) \
	(\valid_read(xmss) && \initialized(&xmss->suite) && MIDSTATE(xmss) && \
	 \subset(xmss->suite, {1, 2, 4, 8, 64, 128, 256}) && (xmss->suite & HBS_XMSS_TREES) != 0)

/*@ requires SEEDED(xmss) && \initialized(&xmss->address);
    requires WRITABLE(value, XMSS_N(xmss)) && WRITTEN(value, XMSS_N(xmss));
    requires \separated(xmss, BYTES(value, XMSS_N(xmss)));
    assigns value[0 .. XMSS_N(xmss) - 1] \from value[0 .. XMSS_N(xmss) - 1];
    ensures WRITTEN(value, XMSS_N(xmss));
*/
void hbs_xmss_chain(const struct hbs_xmss_hash *xmss, uint8_t *value, unsigned int step);

/*@ requires SEEDED(xmss) && \initialized(&xmss->address);
    requires READABLE(left, XMSS_N(xmss)) && READABLE(right, XMSS_N(xmss));
    requires WRITABLE(out, XMSS_N(xmss)) && \separated(xmss, BYTES(out, XMSS_N(xmss)));
    assigns out[0 .. XMSS_N(xmss) - 1] \from index;
    ensures WRITTEN(out, XMSS_N(xmss));
*/
void hbs_xmss_parent(const struct hbs_xmss_hash *xmss, uint32_t index, uint8_t *out,
		     const uint8_t *left, const uint8_t *right);

/* Proved for each well-formed key. That the table holds no other is an assumption. */
/*@ requires UNDER_WAY(check) && \valid_read(key) && \initialized(key);
    requires message == ANY_SOUND_MESSAGE || SOUND(message);
    assigns PROGRESS(check) \from check->position, check->left;
*/
void hbs_check_signature(struct hbs_check *check, const struct hbs_key *key,
			 const struct hbs_message *message);

#ifdef HBS_TRUST
#define ANY_STORAGE(source) \
	(\valid_read(source) && \initialized(source) && source->read == &read_anything)
#define DEVICE(trust) (\valid(trust) && \initialized(trust))
#define LISTS(trust)  trust->list_result, trust->list[..], trust->next[..]

/*@ requires DEVICE(trust) && ANY_STORAGE(lists);
    assigns \result, LISTS(trust) \from \nothing;
*/
hbs_result hbs_trust_follow(struct hbs_trust *trust, const struct hbs_source *lists);

/*@ requires DEVICE(trust) && ANY_STORAGE(tlvs);
    requires READABLE(header, HBS_HEADER_SIZE) && READABLE(digest, HBS_DIGEST_SIZE);
    assigns \result, LISTS(trust) \from \nothing;
*/
hbs_result hbs_trust_judge(struct hbs_trust *trust, uint32_t role,
			   const uint8_t header[HBS_HEADER_SIZE],
			   const uint8_t digest[HBS_DIGEST_SIZE], const struct hbs_source *tlvs);

/*@ requires DEVICE(trust) && ANY_STORAGE(image) && WRITABLE(header, HBS_HEADER_SIZE);
    assigns \result, LISTS(trust), header[0 .. HBS_HEADER_SIZE - 1] \from \nothing;
*/
hbs_result hbs_trust_image_verify(struct hbs_trust *trust, uint32_t role,
				  const struct hbs_source *image, uint8_t header[HBS_HEADER_SIZE]);
#endif
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif /* PROOF_CONTRACTS_H */
