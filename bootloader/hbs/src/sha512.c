/*
 * SHA-512 (FIPS 180-4, 6.4).
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/config.h>

#include "bytes.h"
#include "sha512.h"
#include "sha512_constants.h"

#if HBS_WITH_SHA512

/* The padding ends with the length in bits, as a 128-bit number (5.1.2). */
#define LENGTH_OFFSET (HBS_SHA512_BLOCK_SIZE - 16)

static const uint64_t initial_state[8] = {HBS_SHA512_IV};

#ifndef HBS_ARCH_SHA512

static const uint64_t round_constants[80] = {HBS_SHA512_K};

HBS_INLINE uint64_t ror(uint64_t x, unsigned int bits)
{
	return x >> bits | x << (64 - bits);
}

/* Word t of the schedule, where `w` holds the sixteen before it. */
static uint64_t schedule(const uint64_t w[16], size_t t)
{
	uint64_t x = w[(t + 1) % 16];
	uint64_t y = w[(t + 14) % 16];

	return w[t % 16] + (ror(x, 1) ^ ror(x, 8) ^ x >> 7) + w[(t + 9) % 16] +
	       (ror(y, 19) ^ ror(y, 61) ^ y >> 6);
}

static void hbs_sha512_compress(uint64_t state[8], const uint8_t block[HBS_SHA512_BLOCK_SIZE])
{
	uint64_t v[8];
	uint64_t w[16];

	for (size_t i = 0; i < 8; i++) {
		v[i] = state[i];
	}
	for (size_t t = 0; t < 16; t++) {
		const uint8_t *word = block + 8 * t;

		w[t] = (uint64_t)hbs_load_be32(word) << 32 | hbs_load_be32(word + 4);
	}
	/* The variables stay in place and their roles move: a is v[-t mod 8]. */
	for (size_t t = 0; t < 80; t++) {
		uint64_t a = v[(80 - t) % 8], b = v[(81 - t) % 8], c = v[(82 - t) % 8];
		uint64_t e = v[(84 - t) % 8], f = v[(85 - t) % 8], g = v[(86 - t) % 8];
		uint64_t *d = &v[(83 - t) % 8], *h = &v[(87 - t) % 8];

		if (t >= 16) {
			w[t % 16] = schedule(w, t);
		}
		*h += (ror(e, 14) ^ ror(e, 18) ^ ror(e, 41)) + (g ^ (e & (f ^ g))) +
		      round_constants[t] + w[t % 16];
		*d += *h;
		*h += (ror(a, 28) ^ ror(a, 34) ^ ror(a, 39)) + (b ^ ((a ^ b) & (b ^ c)));
	}
	for (size_t i = 0; i < 8; i++) {
		state[i] += v[i];
	}
}

#endif /* HBS_ARCH_SHA512 */

void hbs_sha512_init(struct hbs_sha512 *hash)
{
	for (size_t i = 0; i < 8; i++) {
		hash->state[i] = initial_state[i];
	}
	hash->size = 0;
	hbs_zero(hash->block, sizeof(hash->block));
}

/*
 * Append to a block that holds `used` bytes, and return how many were taken. Only beside a kernel
 * does it pay to take more than one.
 */
HBS_INLINE size_t append(uint8_t *block, size_t used, const uint8_t *data, size_t size)
{
#ifdef HBS_ARCH_SHA512
	size_t taken = size < HBS_SHA512_BLOCK_SIZE - used ? size : HBS_SHA512_BLOCK_SIZE - used;

	hbs_copy(block + used, data, taken);
	return taken;
#else
	(void)size;
	block[used] = data[0];
	return 1;
#endif
}

void hbs_sha512_update(struct hbs_sha512 *hash, const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < size;) {
		size_t used = hash->size % HBS_SHA512_BLOCK_SIZE;
		size_t taken = append(hash->block, used, data + i, size - i);

		i += taken;
		hash->size += taken;
		if (hash->size % HBS_SHA512_BLOCK_SIZE == 0) {
			hbs_sha512_compress(hash->state, hash->block);
		}
	}
}

void hbs_sha512_final(struct hbs_sha512 *hash, uint8_t *out, size_t size)
{
	size_t used = hash->size % HBS_SHA512_BLOCK_SIZE;

	hbs_zero(hash->block + used, HBS_SHA512_BLOCK_SIZE - used);
	hash->block[used] = 0x80;
	if (used >= LENGTH_OFFSET) {
		hbs_sha512_compress(hash->state, hash->block);
		hbs_zero(hash->block, HBS_SHA512_BLOCK_SIZE);
	}
	hbs_store_be32(hash->block + LENGTH_OFFSET + 8, (uint32_t)(hash->size >> 29));
	hbs_store_be32(hash->block + LENGTH_OFFSET + 12, (uint32_t)hash->size << 3);
	hbs_sha512_compress(hash->state, hash->block);
	for (size_t i = 0; i < size; i++) {
		out[i] = (uint8_t)(hash->state[i / 8] >> (56 - 8 * (i % 8)));
	}
}

#endif
