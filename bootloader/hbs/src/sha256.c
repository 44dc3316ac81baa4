/*
 * SHA-256 around its compression function. Section numbers are those of FIPS 180-4.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/config.h>

#include "sha256_constants.h"
#include "sha256_internal.h"

/* The padding ends with the length in bits, as a 64-bit number (5.1.1). */
#define LENGTH_OFFSET (HBS_SHA256_BLOCK_SIZE - 8)

const uint32_t hbs_sha256_iv[8] = {HBS_SHA256_IV};

#ifdef HBS_EXTERNAL_SHA256
/* This makes the link fail if backend.S was assembled without the macro. */
const char hbs_assembly_needs_HBS_EXTERNAL_SHA256_too = 0;
#endif

/* As one assignment, which compilers turn into multi-word loads and stores. */
HBS_INLINE void copy_state(uint32_t to[8], const uint32_t from[8])
{
	struct state {
		uint32_t words[8];
	};

	*(struct state *)to = *(const struct state *)from;
}

#ifdef HBS_SHA256_ENGINE
static void compress(uint32_t state[8], const uint8_t *blocks, size_t count)
{
	uint32_t trial[8];

	copy_state(trial, state);
	if (hbs_sha256_engine(trial, blocks, count) == 0) {
		copy_state(state, trial);
	} else {
		hbs_sha256_blocks(state, blocks, count);
	}
}
#else
#define compress hbs_sha256_blocks
#endif

void hbs_sha256_init(struct hbs_sha256 *hash)
{
	hash->size = 0;
	copy_state(hash->state, hbs_sha256_iv);
}

void hbs_sha256_update(struct hbs_sha256 *hash, const void *data, size_t size)
{
	const uint8_t *bytes = data;

	while (size > 0) {
		size_t used = hash->size % HBS_SHA256_BLOCK_SIZE;
		size_t taken = HBS_SHA256_BLOCK_SIZE - used;

		if (size < taken) {
			hash->size += size;
			hbs_copy(hash->block + used, bytes, size);
			return;
		}
		if (used == 0) {
			taken = size - size % HBS_SHA256_BLOCK_SIZE;
			compress(hash->state, bytes, size / HBS_SHA256_BLOCK_SIZE);
		} else {
			hbs_copy(hash->block + used, bytes, taken);
			compress(hash->state, hash->block, 1);
		}
		hash->size += taken;
		bytes += taken;
		size -= taken;
	}
}

/* Write the 1 bit that ends a message of `size` bytes, and fill the block with zeros. */
HBS_OWN_FRAME static void end_message(uint8_t block[HBS_SHA256_BLOCK_SIZE], size_t size)
{
	size_t used = size % HBS_SHA256_BLOCK_SIZE;

	block[used] = 0x80;
	hbs_zero(block + used + 1, HBS_SHA256_BLOCK_SIZE - 1 - used);
}

HBS_INLINE void store_length(uint8_t block[HBS_SHA256_BLOCK_SIZE], size_t size)
{
	hbs_store_be32(block + LENGTH_OFFSET, (uint32_t)(size >> 29));
	hbs_store_be32(block + LENGTH_OFFSET + 4, (uint32_t)size << 3);
}

void hbs_sha256_pad(uint8_t block[HBS_SHA256_BLOCK_SIZE], size_t size)
{
	end_message(block, size);
	store_length(block, size);
}

void hbs_sha256_truncate(struct hbs_sha256 *hash, uint8_t *out, size_t size)
{
	end_message(hash->block, hash->size);
	if (hash->size % HBS_SHA256_BLOCK_SIZE >= LENGTH_OFFSET) {
		compress(hash->state, hash->block, 1);
		hbs_zero(hash->block, LENGTH_OFFSET);
	}
	store_length(hash->block, hash->size);
	compress(hash->state, hash->block, 1);
	hbs_store_words(out, hash->state, size / 4);
}

void hbs_sha256_final(struct hbs_sha256 *hash, uint8_t out[HBS_SHA256_SIZE])
{
	hbs_sha256_truncate(hash, out, HBS_SHA256_SIZE);
}

void hbs_sha256_chain(const uint32_t start[8], const uint8_t block[HBS_SHA256_BLOCK_SIZE],
		      uint8_t *value, size_t n, unsigned int steps)
{
	uint32_t state[8];

	for (; steps > 0; steps--) {
		copy_state(state, start);
		compress(state, block, 1);
		hbs_store_words(value, state, n / 4);
		value[-1] = (uint8_t)(value[-1] + 1);
	}
}
