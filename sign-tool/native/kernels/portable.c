/*
 * The kernel for any CPU: one lane at a time, in plain C.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <string.h>

#include "kernel.h"

typedef uint32_t word32;
typedef uint64_t word64;

#define ROUNDS_TARGET
#define WORD_LANES(n)     1
#define LOAD(word, from)  ((word) = *(from))
#define STORE(to, word)   (*(to) = (word))
#define XOR(a, b)         ((a) ^ (b))
#define AND(a, b)         ((a) & (b))
#define AND_NOT(a, b)     (~(a) & (b))
#define ADD32(a, b)       ((a) + (b))
#define ADD64(a, b)       ((a) + (b))
#define SHR32(a, count)   ((a) >> (count))
#define SHR64(a, count)   ((a) >> (count))
#define ROR32(a, count)   ((a) >> (count) | (a) << (32 - (count)))
#define ROR64(a, count)   ((a) >> (count) | (a) << (64 - (count)))
#define SPLAT32(constant) (constant)
#define SPLAT64(constant) (constant)
#define WIDEN(from)       (*(from))
#define NARROW(to, word)  (*(to) = (uint32_t)(word))

HBS_INLINE word64 swap_bytes(word64 word)
{
	word = (word & 0x00FF00FF00FF00FF) << 8 | (word >> 8 & 0x00FF00FF00FF00FF);
	return (word & 0x0000FFFF0000FFFF) << 16 | (word >> 16 & 0x0000FFFF0000FFFF);
}

#include "rounds.h"

static void sha256_block(uint32_t state[8], const uint32_t block[16])
{
	uint32_t schedule[16];

	memcpy(schedule, block, sizeof(schedule));
	sha256_rounds(state, schedule);
}

void hbs_sha512_block(uint64_t state[8], const uint64_t block[16])
{
	uint64_t schedule[16];

	memcpy(schedule, block, sizeof(schedule));
	sha512_rounds(state, schedule);
}

void hbs_keccak(uint64_t state[25])
{
	keccak_rounds(state);
}

void hbs_use_portable(struct hbs_kernel *kernel)
{
	kernel->name = "portable";
	kernel->sha256_rows = sha256_rows;
	kernel->sha256_block = sha256_block;
	kernel->sha256_scan = NULL;
	kernel->lms_chains = NULL;
	kernel->sha512_rows = sha512_rows;
	kernel->shake_rows = shake_rows;
}
