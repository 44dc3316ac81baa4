/*
 * The search and the LM-OTS chains for a vector kernel. Their values stay in registers from one
 * hash to the next, and the rounds that all hashes share run once.
 *
 * The including file defines what rounds.h needs, SHL32(a, count), and TOP_BITS32(a), which gives
 * the top bit of each lane as a bit of a number.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_VECTOR_LOOPS_H
#define HBS_VECTOR_LOOPS_H

#include "rounds.h"

ROUNDS_TARGET HBS_INLINE void splat_words(word32 *to, const uint32_t *from, int count)
{
	HBS_UNROLL
	for (int i = 0; i < count; i++) {
		to[i] = SPLAT32(from[i]);
	}
}

/* Absorb `w` into `start`, given the working variables `ahead` of round `first`. */
ROUNDS_TARGET HBS_INLINE void finish_block(word32 digest[8], const uint32_t start[8],
					   const word32 ahead[8], word32 w[16], int first)
{
	HBS_UNROLL
	for (int i = 0; i < 8; i++) {
		digest[i] = ahead[i];
	}
	sha256_rounds_early(digest, w, first, 16);
	/* Outside a loop, what these rounds derive from constant words is computed only once. */
	sha256_rounds_late(digest, w, 16, 32);
	sha256_rounds_late(digest, w, 32, 64);
	HBS_UNROLL
	for (int i = 0; i < 8; i++) {
		digest[i] = ADD32(digest[i], SPLAT32(start[i]));
	}
}

/* Add each pair of neighbouring fields. `lower` picks the lower of each. */
#define ADD_FIELDS(fields, width, lower)                                                           \
	ADD32(AND(fields, SPLAT32(lower)), AND(SHR32(fields, width), SPLAT32(lower)))

ROUNDS_TARGET HBS_INLINE word32 digit_sums(const word32 digest[8], unsigned int words,
					   unsigned int bits)
{
	word32 sums = SPLAT32(0);

	HBS_UNROLL
	for (unsigned int i = 0; i < 8; i++) {
		word32 fields = i < words ? digest[i] : SPLAT32(0);

		if (bits == 1) {
			fields = ADD_FIELDS(fields, 1, 0x55555555);
		}
		if (bits <= 2) {
			fields = ADD_FIELDS(fields, 2, 0x33333333);
		}
		/* Sixteen digits of at most four bits add up to less than 256. */
		sums = ADD32(sums, bits == 8 ? ADD_FIELDS(fields, 8, 0x00FF00FF)
					     : ADD_FIELDS(fields, 4, 0x0F0F0F0F));
	}
	if (bits != 8) {
		sums = ADD_FIELDS(sums, 8, 0x00FF00FF);
	}
	return ADD_FIELDS(sums, 16, 0x0000FFFF);
}

ROUNDS_TARGET static void expand_block(word32 schedule[64], const uint32_t block[16])
{
	word32 w[16];

	splat_words(w, block, 16);
	for (int round = 0; round < 64; round++) {
		if (round >= 16) {
			sha256_rounds_extend(w, round % 16);
		}
		schedule[round] = w[round % 16];
	}
}

/* Absorb one block, given as its whole schedule. */
ROUNDS_TARGET HBS_INLINE void absorb_schedule(word32 digest[8], const word32 schedule[64])
{
	word32 vars[8];

	HBS_UNROLL
	for (int i = 0; i < 8; i++) {
		vars[i] = digest[i];
	}
	for (int done = 0; done < 64; done += 8) {
		HBS_UNROLL
		for (int i = 0; i < 8; i++) {
			sha256_rounds_one(vars, schedule[done + i], done, i);
		}
	}
	HBS_UNROLL
	for (int i = 0; i < 8; i++) {
		digest[i] = ADD32(digest[i], vars[i]);
	}
}

/* `word` and `padded` repeat the scan's fields, so that a caller can make them constants. */
ROUNDS_TARGET HBS_INLINE uint32_t scan_word(const struct hbs_scan *scan, int word, bool padded)
{
	/* Adding this to a sum sets its top bit if it is wanted. */
	const word32 bias = SPLAT32(0x80000000U - scan->least_sum);
	const word32 stride = SPLAT32(scan->increment * WORD_LANES(32));
	uint32_t lanes[WORD_LANES(32)];
	word32 block[16], ahead[8], padding[64];

	splat_words(block, scan->blocks, 16);
	splat_words(ahead, scan->state, 8);
	sha256_rounds_early(ahead, block, 0, word);
	for (uint32_t lane = 0; lane < WORD_LANES(32); lane++) {
		lanes[lane] = scan->blocks[word] + lane * scan->increment;
	}
	LOAD(block[word], lanes);
	if (padded) {
		expand_block(padding, scan->blocks + 16);
	}

	for (uint32_t offset = 0; offset < scan->count; offset += WORD_LANES(32)) {
		word32 digest[8], w[16];

		HBS_UNROLL
		for (int i = 0; i < 16; i++) {
			w[i] = block[i];
		}
		block[word] = ADD32(block[word], stride);
		finish_block(digest, scan->state, ahead, w, word);
		if (padded) {
			absorb_schedule(digest, padding);
		}

		int wanted =
			TOP_BITS32(ADD32(digit_sums(digest, scan->size / 4, scan->bits), bias));

		if (wanted != 0) {
			for (; wanted % 2 == 0; wanted /= 2) {
				offset++;
			}
			return offset;
		}
	}
	return scan->count;
}

/*
 * After an image's digest, the counter ends in word 7 with LMS and 9 with XMSS, or in word 5 and 12
 * with their 192-bit hashes. A scan that is compiled for its word saves a tenth of the work.
 */
#define DEFINE_SCAN(word)                                                                          \
	ROUNDS_TARGET static uint32_t scan_word_##word(const struct hbs_scan *scan)                \
	{                                                                                          \
		return scan_word(scan, word, false);                                               \
	}

DEFINE_SCAN(5)
DEFINE_SCAN(7)
DEFINE_SCAN(9)
DEFINE_SCAN(12)

ROUNDS_TARGET static uint32_t sha256_scan(const struct hbs_scan *scan)
{
	static uint32_t (*const compiled[16])(const struct hbs_scan *) = {
		[5] = scan_word_5,
		[7] = scan_word_7,
		[9] = scan_word_9,
		[12] = scan_word_12,
	};

	if (compiled[scan->word] != NULL && !scan->padded) {
		return compiled[scan->word](scan);
	}
	return scan_word(scan, (int)scan->word, scan->padded);
}

/* A block is I, the leaf, the chain's number, the position, and the value from byte 23. */
ROUNDS_TARGET static void lms_chains(struct hbs_row rows[8], const struct hbs_lms_chains *chains)
{
	const bool short_value = chains->words == 6;
	const word32 zero = SPLAT32(0), padding = SPLAT32(0x80000000U);

	for (size_t lane = 0; lane < HBS_LANES; lane += WORD_LANES(32)) {
		word32 head[16] = {zero}, ahead[8], value[9];

		LOAD_LANES(head, chains->head, 6)
		head[5] = AND(head[5], SPLAT32(0xFFFF0000U));
		splat_words(ahead, hbs_sha256_initial, 8);
		sha256_rounds_early(ahead, head, 0, 5);
		HBS_UNROLL
		for (size_t i = 0; i < 8; i++) {
			LOAD(value[i], &rows[i < chains->words ? i : 0].lane[lane]);
		}
		for (uint32_t step = 0; step < chains->steps; step++) {
			word32 w[16];

			value[6] = short_value ? padding : value[6];
			value[7] = short_value ? zero : value[7];
			value[8] = short_value ? zero : padding;
			HBS_UNROLL
			for (int i = 0; i < 5; i++) {
				w[i] = head[i];
			}
			w[5] = XOR3(head[5], SPLAT32(step << 8), SHR32(value[0], 24));
			HBS_UNROLL
			for (int i = 0; i < 8; i++) {
				w[6 + i] = XOR(SHL32(value[i], 8), SHR32(value[i + 1], 24));
			}
			w[14] = zero;
			w[15] = SPLAT32(8 * (23 + 4 * chains->words));
			finish_block(value, hbs_sha256_initial, ahead, w, 5);
		}
		HBS_UNROLL
		for (size_t i = 0; i < 8; i++) {
			if (i < chains->words) {
				STORE(&rows[i].lane[lane], value[i]);
			}
		}
	}
}

#endif /* HBS_VECTOR_LOOPS_H */
