/*
 * The Keccak sponge (FIPS 202). Lane (x, y) is lanes[x + 5 * y].
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/config.h>

#include "bytes.h"
#include "keccak_constants.h"
#include "shake.h"

#if HBS_WITH_SHAKE

/* SHAKE's suffix 1111 with the first bit of pad10*1, and the last bit of that (B.2). */
static const uint8_t padding_start = 0x1f;
static const uint8_t padding_end = 0x80;

#ifdef HBS_ARCH_KECCAK

/* XOR bytes into the state from `position`, as far as the end of a lane. Returns how many. */
static size_t absorb(struct hbs_shake *hash, size_t position, const uint8_t *data, size_t size)
{
	size_t room = 8 - position % 8;
	size_t taken = size < room ? size : room;
	uint64_t lane = 0;

	hbs_copy((uint8_t *)&lane + position % 8, data, taken);
	hash->lanes[position / 8] ^= hbs_keccak_encode(lane);
	return taken;
}

HBS_INLINE void squeeze(const struct hbs_shake *hash, uint8_t *out, size_t size)
{
	for (size_t i = 0; i < size; i += 8) {
		uint64_t lane = hbs_keccak_decode(hash->lanes[i / 8]);

		hbs_copy(out + i, (const uint8_t *)&lane, size - i < 8 ? size - i : 8);
	}
}

#else

static const uint64_t round_constants[24] = {HBS_KECCAK_RC};

HBS_INLINE uint64_t rol(uint64_t x, unsigned int bits)
{
	return x << (bits % 64) | x >> ((64 - bits) % 64);
}

/* One row after chi (3.2.4), from the five lanes that pi (3.2.3) moves into it. */
HBS_INLINE void chi(uint64_t row[5], uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e)
{
	row[0] = a ^ (~b & c);
	row[1] = b ^ (~c & d);
	row[2] = c ^ (~d & e);
	row[3] = d ^ (~e & a);
	row[4] = e ^ (~a & b);
}

#define PARITY(x)         (in[x] ^ in[(x) + 5] ^ in[(x) + 10] ^ in[(x) + 15] ^ in[(x) + 20])

/* A lane after theta (3.2.1) and its rotation in rho (3.2.2). */
#define LANE(i, rotation) rol(in[i] ^ theta[(i) % 5], rotation)

static void hbs_keccak_round(uint64_t out[25], const uint64_t in[25], uint64_t constant)
{
	const uint64_t parity[5] = {PARITY(0), PARITY(1), PARITY(2), PARITY(3), PARITY(4)};
	const uint64_t theta[5] = {
		parity[4] ^ rol(parity[1], 1), parity[0] ^ rol(parity[2], 1),
		parity[1] ^ rol(parity[3], 1), parity[2] ^ rol(parity[4], 1),
		parity[3] ^ rol(parity[0], 1),
	};

	chi(out, LANE(0, 0), LANE(6, 44), LANE(12, 43), LANE(18, 21), LANE(24, 14));
	chi(out + 5, LANE(3, 28), LANE(9, 20), LANE(10, 3), LANE(16, 45), LANE(22, 61));
	chi(out + 10, LANE(1, 1), LANE(7, 6), LANE(13, 25), LANE(19, 8), LANE(20, 18));
	chi(out + 15, LANE(4, 27), LANE(5, 36), LANE(11, 10), LANE(17, 15), LANE(23, 56));
	chi(out + 20, LANE(2, 62), LANE(8, 55), LANE(14, 39), LANE(15, 41), LANE(21, 2));
	out[0] ^= constant;
}

static void hbs_keccak_permute(uint64_t lanes[25])
{
	uint64_t between[25];

	for (size_t round = 0; round < 24; round += 2) {
		hbs_keccak_round(between, lanes, round_constants[round]);
		hbs_keccak_round(lanes, between, round_constants[round + 1]);
	}
}

/* XOR the first of the bytes into the state at `position`. Returns how many that was. */
static size_t absorb(struct hbs_shake *hash, size_t position, const uint8_t *data, size_t size)
{
	(void)size;
	hash->lanes[position / 8] ^= (uint64_t)data[0] << (8 * (position % 8));
	return 1;
}

HBS_INLINE void squeeze(const struct hbs_shake *hash, uint8_t *out, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		out[i] = (uint8_t)(hash->lanes[i / 8] >> (8 * (i % 8)));
	}
}

#endif /* HBS_ARCH_KECCAK */

void hbs_shake_init(struct hbs_shake *hash, size_t rate)
{
	hbs_zero((uint8_t *)hash->lanes, sizeof(hash->lanes));
	hash->rate = rate;
	hash->used = 0;
}

void hbs_shake_update(struct hbs_shake *hash, const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < size;) {
		size_t taken = absorb(hash, hash->used, data + i, size - i);

		i += taken;
		hash->used += taken;
		if (hash->used >= hash->rate) {
			hbs_keccak_permute(hash->lanes);
			hash->used = 0;
		}
	}
}

void hbs_shake_final(struct hbs_shake *hash, uint8_t *out, size_t size)
{
	absorb(hash, hash->used, &padding_start, 1);
	absorb(hash, hash->rate - 1, &padding_end, 1);
	hbs_keccak_permute(hash->lanes);
	squeeze(hash, out, size);
}

#endif
