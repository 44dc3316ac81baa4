/*
 * SHA-256 with the SHA extensions of x86: one block, rows of blocks, and LM-OTS chains.
 * The including file defines the attribute TARGET.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_SHA_NI_ROUNDS_H
#define HBS_SHA_NI_ROUNDS_H

#include <immintrin.h>
#if defined(__clang__) && defined(_MSC_VER)
/* clang-cl leaves these out unless the whole build may use them. */
#include <smmintrin.h>
#include <shaintrin.h>
#endif

#include "kernel.h"

/*
 * One hash leaves the SHA unit idle while each pair of rounds waits for the last. Two interleaved
 * hashes keep it busy, and more would not fit in the registers.
 */
#define STREAMS 2

/* The working variables, packed as the instructions want them: a in the highest element. */
struct state {
	__m128i abef;
	__m128i cdgh;
};

TARGET HBS_INLINE __m128i load(const uint32_t words[4])
{
	return _mm_loadu_si128((const __m128i *)words);
}

TARGET HBS_INLINE struct state pack(const uint32_t words[8])
{
	const __m128i abcd = load(words), efgh = load(words + 4);
	const struct state state = {
		_mm_shuffle_epi32(_mm_unpacklo_epi64(efgh, abcd), 0xB1),
		_mm_shuffle_epi32(_mm_unpackhi_epi64(efgh, abcd), 0xB1),
	};

	return state;
}

TARGET HBS_INLINE void add_state(struct state *state, struct state addend)
{
	state->abef = _mm_add_epi32(state->abef, addend.abef);
	state->cdgh = _mm_add_epi32(state->cdgh, addend.cdgh);
}

/* Rounds 2 pair and 2 pair + 1, given the four message words that they belong to. */
TARGET HBS_INLINE void two_rounds(struct state *state, __m128i words, int pair)
{
	const __m128i sums = _mm_add_epi32(words, load(&hbs_sha256_constants[pair / 2 * 4]));
	const __m128i abef = _mm_sha256rnds2_epu32(
		state->cdgh, state->abef, pair % 2 == 0 ? sums : _mm_shuffle_epi32(sums, 0x0E));

	state->cdgh = state->abef;
	state->abef = abef;
}

/* Turn words 4 (quad - 4) onwards, in the ring `w`, into words 4 quad onwards. */
TARGET HBS_INLINE void extend_schedule(__m128i w[4], int quad)
{
	const __m128i latest = w[(quad + 3) % 4];
	const __m128i partial = _mm_add_epi32(_mm_sha256msg1_epu32(w[quad % 4], w[(quad + 1) % 4]),
					      _mm_alignr_epi8(latest, w[(quad + 2) % 4], 4));

	w[quad % 4] = _mm_sha256msg2_epu32(partial, latest);
}

/*
 * Run each stream's block from `first_pair` of rounds to the end. Each group of words is extended
 * as soon as it has been used, so the rounds never wait for the schedule.
 */
TARGET HBS_INLINE void run_rounds(struct state states[], __m128i w[][4], int streams,
				  int first_pair)
{
	HBS_UNROLL
	for (int quad = 0; quad < 16; quad++) {
		HBS_UNROLL
		for (int s = 0; s < streams; s++) {
			if (2 * quad >= first_pair) {
				two_rounds(&states[s], w[s][quad % 4], 2 * quad);
			}
			if (2 * quad + 1 >= first_pair) {
				two_rounds(&states[s], w[s][quad % 4], 2 * quad + 1);
			}
			if (quad < 12) {
				extend_schedule(w[s], quad + 4);
			}
		}
	}
}

TARGET static void sha256_block(uint32_t words[8], const uint32_t block[16])
{
	__m128i w[1][4] = {{load(block), load(block + 4), load(block + 8), load(block + 12)}};
	const struct state start = pack(words);
	struct state state = start;

	run_rounds(&state, w, 1, 0);
	add_state(&state, start);

	const __m128i efab = _mm_shuffle_epi32(state.abef, 0xB1);
	const __m128i ghcd = _mm_shuffle_epi32(state.cdgh, 0xB1);

	_mm_storeu_si128((__m128i *)words, _mm_unpackhi_epi64(efab, ghcd));
	_mm_storeu_si128((__m128i *)(words + 4), _mm_unpacklo_epi64(efab, ghcd));
}

/* Two neighbouring lanes of the row `low`, and then of the row `high`. */
TARGET HBS_INLINE __m128i load_lanes(const struct hbs_row *low, const struct hbs_row *high,
				     size_t lane)
{
	return _mm_unpacklo_epi32(_mm_loadl_epi64((const __m128i *)&low->lane[lane]),
				  _mm_loadl_epi64((const __m128i *)&high->lane[lane]));
}

/* Absorb lanes `lane` onwards of one block into the streams. */
TARGET HBS_INLINE void absorb_rows(struct state states[STREAMS], const struct hbs_row block[16],
				   size_t lane)
{
	const struct state before[STREAMS] = {states[0], states[1]};
	__m128i w[STREAMS][4];

	HBS_UNROLL
	for (int quad = 0; quad < 4; quad++) {
		const struct hbs_row *rows = &block[4 * quad];
		const __m128i first = load_lanes(&rows[0], &rows[1], lane);
		const __m128i last = load_lanes(&rows[2], &rows[3], lane);

		w[0][quad] = _mm_unpacklo_epi64(first, last);
		w[1][quad] = _mm_unpackhi_epi64(first, last);
	}
	run_rounds(states, w, STREAMS, 0);
	add_state(&states[0], before[0]);
	add_state(&states[1], before[1]);
}

/* The first `words` of each stream's digest go to lanes `lane` onwards. */
TARGET HBS_INLINE void store_digests(struct hbs_row *out, size_t words,
				     const struct state s[STREAMS], size_t lane)
{
	const __m128i pairs[4] = {
		_mm_unpackhi_epi32(s[0].abef, s[1].abef),
		_mm_unpackhi_epi32(s[0].cdgh, s[1].cdgh),
		_mm_unpacklo_epi32(s[0].abef, s[1].abef),
		_mm_unpacklo_epi32(s[0].cdgh, s[1].cdgh),
	};

	HBS_UNROLL
	for (size_t i = 0; i < 8; i++) {
		const __m128i pair = pairs[i / 2];

		if (i < words) {
			_mm_storel_epi64((__m128i *)&out[i].lane[lane],
					 i % 2 == 0 ? _mm_unpackhi_epi64(pair, pair) : pair);
		}
	}
}

/* The reverse, for a digest of 6 or 8 words. The last two are not meaningful if they are missing.
 */
TARGET HBS_INLINE void load_digests(struct state s[STREAMS], const struct hbs_row *in, size_t words,
				    size_t lane)
{
	const __m128i ba = load_lanes(&in[1], &in[0], lane), dc = load_lanes(&in[3], &in[2], lane);
	const __m128i fe = load_lanes(&in[5], &in[4], lane);
	const __m128i hg = load_lanes(&in[words - 1], &in[words - 2], lane);

	s[0].abef = _mm_unpacklo_epi64(fe, ba);
	s[0].cdgh = _mm_unpacklo_epi64(hg, dc);
	s[1].abef = _mm_unpackhi_epi64(fe, ba);
	s[1].cdgh = _mm_unpackhi_epi64(hg, dc);
}

TARGET static void sha256_rows(struct hbs_row *out, size_t words, const uint32_t start[8],
			       const struct hbs_row *blocks, size_t count)
{
	const struct state initial = pack(start);

	for (size_t lane = 0; lane < HBS_LANES; lane += STREAMS) {
		struct state s[STREAMS] = {initial, initial};

		for (size_t block = 0; block < count; block++) {
			absorb_rows(s, blocks + 16 * block, lane);
		}
		store_digests(out, words, s, lane);
	}
}

/* Keeps the part of cdgh that belongs to a digest of 6 or 8 words. */
TARGET HBS_INLINE __m128i cdgh_mask_for(size_t words)
{
	return words == 8 ? _mm_set1_epi8(-1) : _mm_set_epi64x(-1, 0);
}

/* Words 4 to 15 of an LM-OTS block: `rest`, with the digest laid in from byte 23. */
TARGET HBS_INLINE void lay_in_value(__m128i w[4], struct state digest, const __m128i rest[3])
{
	/* As 128-bit numbers, the digest's halves are shifted by whole bytes. */
	const __m128i abcd = _mm_unpackhi_epi64(digest.cdgh, digest.abef);
	const __m128i efgh = _mm_unpacklo_epi64(digest.cdgh, digest.abef);

	w[1] = _mm_or_si128(_mm_shuffle_epi32(_mm_srli_si128(abcd, 7), 0x1B), rest[0]);
	w[2] = _mm_or_si128(_mm_shuffle_epi32(_mm_alignr_epi8(abcd, efgh, 7), 0x1B), rest[1]);
	w[3] = _mm_or_si128(_mm_shuffle_epi32(_mm_slli_si128(efgh, 9), 0x1B), rest[2]);
}

/*
 * The values stay packed from step to step, and the four rounds on I run once. The lanes take
 * turns, so that no hash has to wait for the one before it.
 */
TARGET static void lms_chains(struct hbs_row rows[8], const struct hbs_lms_chains *chains)
{
	const struct hbs_row *head = chains->head;
	const __m128i identifier = _mm_setr_epi32((int)head[0].lane[0], (int)head[1].lane[0],
						  (int)head[2].lane[0], (int)head[3].lane[0]);
	const __m128i cdgh_mask = cdgh_mask_for(chains->words);
	const __m128i next_position = _mm_setr_epi32(0, 1 << 8, 0, 0);
	const int end_of_six = chains->words == 6 ? 0x80 : 0,
		  bits = 8 * (23 + 4 * (int)chains->words);
	const __m128i padding[2] = {_mm_setr_epi32(0, 0, 0, end_of_six),
				    _mm_setr_epi32(0, 0x80 - end_of_six, 0, bits)};
	const struct state initial = pack(hbs_sha256_initial);
	struct state ahead = initial, values[HBS_LANES];
	__m128i places[HBS_LANES];

	two_rounds(&ahead, identifier, 0);
	two_rounds(&ahead, identifier, 1);
	for (size_t lane = 0; lane < HBS_LANES; lane += STREAMS) {
		const __m128i both = _mm_and_si128(load_lanes(&head[4], &head[5], lane),
						   _mm_setr_epi32(-1, -0x10000, -1, -0x10000));

		places[lane] = _mm_move_epi64(both);
		places[lane + 1] = _mm_srli_si128(both, 8);
		load_digests(&values[lane], rows, chains->words, lane);
	}
	for (size_t turn = 0; turn < (size_t)chains->steps * HBS_LANES; turn += STREAMS) {
		const size_t lane = turn % HBS_LANES;
		struct state states[STREAMS] = {ahead, ahead};
		__m128i w[STREAMS][4];

		HBS_UNROLL
		for (size_t s = 0; s < STREAMS; s++) {
			const __m128i rest[3] = {places[lane + s], padding[0], padding[1]};
			const struct state value = {
				values[lane + s].abef,
				_mm_and_si128(values[lane + s].cdgh, cdgh_mask)};

			w[s][0] = identifier;
			lay_in_value(w[s], value, rest);
			places[lane + s] = _mm_add_epi32(rest[0], next_position);
		}
		run_rounds(states, w, STREAMS, 2);
		HBS_UNROLL
		for (size_t s = 0; s < STREAMS; s++) {
			values[lane + s].abef = _mm_add_epi32(states[s].abef, initial.abef);
			values[lane + s].cdgh = _mm_add_epi32(states[s].cdgh, initial.cdgh);
		}
	}
	for (size_t lane = 0; lane < HBS_LANES; lane += STREAMS) {
		store_digests(rows, chains->words, &values[lane], lane);
	}
}

#endif /* HBS_SHA_NI_ROUNDS_H */
