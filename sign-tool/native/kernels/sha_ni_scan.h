/*
 * The counter search with the SHA extensions of x86.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_SHA_NI_SCAN_H
#define HBS_SHA_NI_SCAN_H

#include "sha_ni_rounds.h"

/* This many counters are hashed and then scored, since scoring each at once stalls the next. */
#define BATCH 32

/* Add each pair of neighbouring fields of `width` bits. `mask` picks the lower of each. */
TARGET HBS_INLINE __m128i add_fields(__m128i fields, int width, char mask)
{
	const __m128i lower = _mm_set1_epi8(mask);

	return _mm_add_epi8(_mm_and_si128(fields, lower),
			    _mm_and_si128(_mm_srli_epi32(fields, width), lower));
}

/* Two 64-bit numbers that add up to the sum of the digest's digits. */
TARGET HBS_INLINE __m128i digit_sums(struct state digest, unsigned int bits)
{
	const __m128i zero = _mm_setzero_si128();
	__m128i a = digest.abef, b = digest.cdgh;

	if (bits == 8) {
		return _mm_add_epi32(_mm_sad_epu8(a, zero), _mm_sad_epu8(b, zero));
	}
	if (bits == 1) {
		a = add_fields(a, 1, 0x55);
		b = add_fields(b, 1, 0x55);
	}
	if (bits <= 2) {
		a = add_fields(a, 2, 0x33);
		b = add_fields(b, 2, 0x33);
	}
	return _mm_sad_epu8(_mm_add_epi8(add_fields(a, 4, 0x0F), add_fields(b, 4, 0x0F)), zero);
}

/* A bit for each stream whose digest is wanted. */
TARGET HBS_INLINE int wanted_streams(struct state digests[STREAMS], __m128i cdgh_mask,
				     unsigned int bits, __m128i too_low)
{
	__m128i sums[STREAMS];

	HBS_UNROLL
	for (int s = 0; s < STREAMS; s++) {
		digests[s].cdgh = _mm_and_si128(digests[s].cdgh, cdgh_mask);
		sums[s] = digit_sums(digests[s], bits);
	}

	const __m128i totals = _mm_add_epi32(_mm_unpacklo_epi64(sums[0], sums[1]),
					     _mm_unpackhi_epi64(sums[0], sums[1]));

	return _mm_movemask_pd(_mm_castsi128_pd(_mm_sub_epi64(too_low, totals)));
}

/* Absorb one block, given as its whole schedule, into every stream. */
TARGET HBS_INLINE void absorb_schedule(struct state states[STREAMS], const __m128i schedule[16])
{
	const struct state before[STREAMS] = {states[0], states[1]};

	HBS_UNROLL
	for (int pair = 0; pair < 32; pair++) {
		HBS_UNROLL
		for (int s = 0; s < STREAMS; s++) {
			two_rounds(&states[s], schedule[pair / 2], pair);
		}
	}
	HBS_UNROLL
	for (int s = 0; s < STREAMS; s++) {
		add_state(&states[s], before[s]);
	}
}

TARGET static void expand_block(__m128i schedule[16], const uint32_t block[16])
{
	__m128i w[4] = {load(block), load(block + 4), load(block + 8), load(block + 12)};

	for (int quad = 0; quad < 16; quad++) {
		if (quad >= 4) {
			extend_schedule(w, quad);
		}
		schedule[quad] = w[quad % 4];
	}
}

/* The place of the first wanted digest, or BATCH. `padding` is used if the scan is padded. */
TARGET HBS_INLINE uint32_t first_wanted(const struct hbs_scan *scan,
					const struct state batch[BATCH], const __m128i padding[16])
{
	const __m128i cdgh_mask = cdgh_mask_for(scan->size / 4);
	const __m128i too_low = _mm_set1_epi64x((long long)scan->least_sum - 1);

	for (uint32_t at = 0; at < BATCH; at += STREAMS) {
		struct state states[STREAMS] = {batch[at], batch[at + 1]};

		if (scan->padded) {
			absorb_schedule(states, padding);
		}

		const int wanted = wanted_streams(states, cdgh_mask, scan->bits, too_low);

		if (wanted != 0) {
			return wanted % 2 == 1 ? at : at + 1;
		}
	}
	return BATCH;
}

/* The counter's block, and the working variables after the pairs of rounds that all share. */
struct cursor {
	__m128i block[4];
	struct state ahead;
	int first_pair;
	/* From one counter to the next, its group of words and ahead.abef grow by these. */
	__m128i words_step;
	__m128i abef_step;
};

/*
 * The second round of a pair only adds its word to a and e. If that word is the counter, its pair
 * can therefore be shared too, and those two variables count along.
 */
TARGET static void start_cursor(struct cursor *cursor, const struct hbs_scan *scan)
{
	const int carried = scan->word % 2 == 1 ? (int)scan->increment : 0;
	uint32_t increments[4] = {0};

	increments[scan->word % 4] = scan->increment;
	cursor->words_step = load(increments);
	cursor->abef_step = _mm_setr_epi32(0, carried, 0, carried);
	cursor->first_pair = (int)(scan->word + 1) / 2;
	cursor->ahead = pack(scan->state);
	for (int pair = 0; pair < 8; pair++) {
		cursor->block[pair / 2] = load(&scan->blocks[pair / 2 * 4]);
		if (pair < cursor->first_pair) {
			two_rounds(&cursor->ahead, cursor->block[pair / 2], pair);
		}
	}
}

/*
 * Absorb the blocks of the next counters, which lie in the group of words `quad`. As that is a
 * constant, the compiler can also share whatever part of the schedule they leave alone.
 */
TARGET HBS_INLINE void hash_batch(struct state batch[BATCH], struct cursor *restrict cursor,
				  struct state start, int quad)
{
	for (size_t at = 0; at < BATCH; at += STREAMS) {
		struct state states[STREAMS];
		__m128i w[STREAMS][4];

		HBS_UNROLL
		for (int s = 0; s < STREAMS; s++) {
			HBS_UNROLL
			for (int i = 0; i < 4; i++) {
				w[s][i] = cursor->block[i];
			}
			states[s] = cursor->ahead;
			cursor->block[quad] = _mm_add_epi32(w[s][quad], cursor->words_step);
			cursor->ahead.abef = _mm_add_epi32(states[s].abef, cursor->abef_step);
		}
		HBS_UNROLL
		for (int pair = 2 * quad; pair < 2 * quad + 2; pair++) {
			if (pair >= cursor->first_pair) {
				two_rounds(&states[0], w[0][quad], pair);
				two_rounds(&states[1], w[1][quad], pair);
			}
		}
		run_rounds(states, w, STREAMS, 2 * quad + 2);
		HBS_UNROLL
		for (size_t s = 0; s < STREAMS; s++) {
			add_state(&states[s], start);
			batch[at + s] = states[s];
		}
	}
}

TARGET static uint32_t sha256_scan(const struct hbs_scan *scan)
{
	const struct state start = pack(scan->state);
	struct state batch[BATCH];
	struct cursor cursor;
	__m128i padding[16];

	start_cursor(&cursor, scan);
	if (scan->padded) {
		expand_block(padding, scan->blocks + 16);
	}
	for (uint32_t offset = 0; offset < scan->count; offset += BATCH) {
		switch (scan->word / 4) {
		case 0:
			hash_batch(batch, &cursor, start, 0);
			break;
		case 1:
			hash_batch(batch, &cursor, start, 1);
			break;
		case 2:
			hash_batch(batch, &cursor, start, 2);
			break;
		default:
			hash_batch(batch, &cursor, start, 3);
			break;
		}

		const uint32_t at = first_wanted(scan, batch, padding);

		if (at < BATCH) {
			return offset + at;
		}
	}
	return scan->count;
}

#endif /* HBS_SHA_NI_SCAN_H */
