/*
 * Keccak-p[800] (FIPS 202, section 3) and Gimli (Bernstein and others, CHES 2017), in plain C.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "sponges.h"

#include "bytes.h"
#include "keccak_constants.h"

#define UNROLL _Pragma("GCC unroll 25")

static inline uint32_t rotate(uint32_t word, unsigned int bits)
{
	return word << bits % 32 | word >> (32 - bits % 32) % 32;
}

/* One round from `in` to `out`. Word (x, y) is at x + 5 y. */
HBS_INLINE void keccak_round(uint32_t out[25], const uint32_t in[25], uint32_t constant)
{
	static const uint8_t rho[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
					25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
	uint32_t parity[5], theta[5], plane[5];

	UNROLL
	for (int x = 0; x < 5; x++) {
		parity[x] = in[x] ^ in[x + 5] ^ in[x + 10] ^ in[x + 15] ^ in[x + 20];
	}
	UNROLL
	for (int x = 0; x < 5; x++) {
		theta[x] = parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1);
	}
	UNROLL
	for (int y = 0; y < 5; y++) {
		UNROLL
		for (int x = 0; x < 5; x++) {
			const int column = (x + 3 * y) % 5;

			plane[x] = rotate(in[column + 5 * x] ^ theta[column], rho[column + 5 * x]);
		}
		UNROLL
		for (int x = 0; x < 5; x++) {
			out[x + 5 * y] = plane[x] ^ (~plane[(x + 1) % 5] & plane[(x + 2) % 5]);
		}
	}
	out[0] ^= constant;
}

/* Fewer rounds are the last ones of the 22. Their constants are those of width 1600, cut short. */
void keccak_800(uint32_t state[25], int rounds)
{
	static const uint64_t constants[] = {HBS_KECCAK_RC};
	uint32_t other[25];

	for (int round = 22 - rounds; round < 22; round += 2) {
		keccak_round(other, state, (uint32_t)constants[round]);
		keccak_round(state, other, (uint32_t)constants[round + 1]);
	}
}

/* Exchange the words of the first row whose columns differ by the bit `distance`. */
HBS_INLINE void gimli_swap(uint32_t state[12], int distance)
{
	const uint32_t row[4] = {state[0], state[1], state[2], state[3]};

	UNROLL
	for (int column = 0; column < 4; column++) {
		state[column] = row[column ^ distance];
	}
}

static void gimli(uint32_t state[12])
{
	for (uint32_t round = 24; round > 0; round -= 4) {
		UNROLL
		for (int step = 0; step < 4; step++) {
			UNROLL
			for (int column = 0; column < 4; column++) {
				const uint32_t x = rotate(state[column], 24);
				const uint32_t y = rotate(state[4 + column], 9);
				const uint32_t z = state[8 + column];

				state[8 + column] = x ^ z << 1 ^ (y & z) << 2;
				state[4 + column] = y ^ x ^ (x | z) << 1;
				state[column] = z ^ y ^ (x & y) << 3;
			}
			if (step == 0) {
				gimli_swap(state, 1);
				state[0] ^= 0x9E377900U | round;
			} else if (step == 2) {
				gimli_swap(state, 2);
			}
		}
	}
}

static void permute(struct sponge *sponge)
{
	if (sponge->rounds == 0) {
		gimli(sponge->words);
	} else {
		keccak_800(sponge->words, sponge->rounds);
	}
	sponge->used = 0;
}

void sponge_init(struct sponge *sponge, size_t rate, int rounds)
{
	hbs_zero((uint8_t *)sponge->words, sizeof(sponge->words));
	sponge->rate = rate;
	sponge->used = 0;
	sponge->rounds = rounds;
}

void sponge_update(struct sponge *sponge, const uint8_t *data, size_t size)
{
	for (const uint8_t *end = data + size; data < end;) {
		if (sponge->used % 4 == 0 && end - data >= 4) {
			sponge->words[sponge->used / 4] ^= hbs_load_le32(data);
			sponge->used += 4;
			data += 4;
		} else {
			((uint8_t *)sponge->words)[sponge->used++] ^= *data++;
		}
		if (sponge->used == sponge->rate) {
			permute(sponge);
		}
	}
}

void sponge_final(struct sponge *sponge, uint8_t out[32])
{
	const size_t piece = sponge->rate < 32 ? sponge->rate : 32;
	uint8_t *bytes = (uint8_t *)sponge->words;

	bytes[sponge->used] ^= 0x1F;
	bytes[sponge->rate - 1] ^= 0x80;
	for (size_t done = 0; done < 32; done += piece) {
		permute(sponge);
		hbs_copy(out + done, bytes, piece);
	}
}
