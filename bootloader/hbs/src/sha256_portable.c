/*
 * SHA-256's compression function in portable C (FIPS 180-4, 6.2.2).
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/config.h>

#include "sha256_constants.h"
#include "sha256_internal.h"

#if !defined(HBS_ARCH_SHA256) && !defined(HBS_EXTERNAL_SHA256)

static const uint32_t round_constants[64] = {HBS_SHA256_K};

/* The functions of FIPS 180-4, 4.1.2. */
HBS_INLINE uint32_t hbs_ror32(uint32_t x, unsigned int bits)
{
	return x >> bits | x << (32 - bits);
}

HBS_INLINE uint32_t hbs_sha256_sigma0(uint32_t x)
{
	return hbs_ror32(x, 7) ^ hbs_ror32(x, 18) ^ x >> 3;
}

HBS_INLINE uint32_t hbs_sha256_sigma1(uint32_t x)
{
	return hbs_ror32(x, 17) ^ hbs_ror32(x, 19) ^ x >> 10;
}

static void hbs_sha256_compress(uint32_t state[8], const uint8_t block[HBS_SHA256_BLOCK_SIZE])
{
	uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
	uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
	uint32_t w[16];

	for (size_t t = 0; t < 16; t++) {
		w[t] = hbs_load_be32(block + 4 * t);
	}
	for (size_t t = 0; t < 64; t++) {
		if (t >= 16) {
			w[t % 16] += hbs_sha256_sigma1(w[(t - 2) % 16]) + w[(t - 7) % 16] +
				     hbs_sha256_sigma0(w[(t - 15) % 16]);
		}

		uint32_t t1 = h + (hbs_ror32(e, 6) ^ hbs_ror32(e, 11) ^ hbs_ror32(e, 25)) +
			      (g ^ (e & (f ^ g))) + round_constants[t] + w[t % 16];
		uint32_t t2 = (hbs_ror32(a, 2) ^ hbs_ror32(a, 13) ^ hbs_ror32(a, 22)) +
			      (b ^ ((a ^ b) & (b ^ c)));

		h = g;
		g = f;
		f = e;
		e = d + t1;
		d = c;
		c = b;
		b = a;
		a = t1 + t2;
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
	state[4] += e;
	state[5] += f;
	state[6] += g;
	state[7] += h;
}

#ifdef HBS_ARCH_SHA256_OPTIONAL
#pragma weak hbs_sha256_blocks
#endif

void hbs_sha256_blocks(uint32_t state[8], const uint8_t *blocks, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		hbs_sha256_compress(state, blocks + i * HBS_SHA256_BLOCK_SIZE);
	}
}

#endif
