/*
 * SHA-256, SHA-512 (FIPS 180-4) and Keccak-f[1600] (FIPS 202), for scalars and vectors alike.
 *
 * The including file defines the types word32 and word64, the attribute ROUNDS_TARGET, and:
 *   XOR(a, b), AND(a, b), AND_NOT(a, b) (which is ~a & b), LOAD(word, from) and STORE(to, word);
 *   ADDn(a, b), SHRn(a, count), RORn(a, count), SPLATn(constant) and WORD_LANES(n), n = 32, 64;
 *   WIDEN(from) and NARROW(to, word), which load and store the lower halves of a word64's lanes;
 *   and swap_bytes(word), which reverses the bytes within each half.
 * If one instruction can combine three words, it also defines LOGIC(a, b, c, truth_table).
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_ROUNDS_H
#define HBS_ROUNDS_H

#include "kernel.h"

#ifdef LOGIC
/* A function's truth table is its value for these three inputs. */
#define TABLE_A 0xF0
#define TABLE_B 0xCC
#define TABLE_C 0xAA

#define XOR3(a, b, c)     LOGIC(a, b, c, TABLE_A ^ TABLE_B ^ TABLE_C)
#define CHOOSE(e, f, g)   LOGIC(e, f, g, (TABLE_A & TABLE_B) | (~TABLE_A & TABLE_C))
#define MAJORITY(a, b, c) LOGIC(a, b, c, (TABLE_A & TABLE_B) | ((TABLE_A | TABLE_B) & TABLE_C))
#define CHI(a, b, c)      LOGIC(a, b, c, TABLE_A ^ (~TABLE_B & TABLE_C))
#else
#define XOR3(a, b, c)     XOR(a, XOR(b, c))
#define CHOOSE(e, f, g)   XOR(AND(e, XOR(f, g)), g)
#define MAJORITY(a, b, c) XOR(AND(XOR(a, b), XOR(b, c)), b)
#define CHI(a, b, c)      XOR(a, AND_NOT(b, c))
#endif

#define BIG_SIGMA0_32(x)   XOR3(ROR32(x, 2), ROR32(x, 13), ROR32(x, 22))
#define BIG_SIGMA1_32(x)   XOR3(ROR32(x, 6), ROR32(x, 11), ROR32(x, 25))
#define SMALL_SIGMA0_32(x) XOR3(ROR32(x, 7), ROR32(x, 18), SHR32(x, 3))
#define SMALL_SIGMA1_32(x) XOR3(ROR32(x, 17), ROR32(x, 19), SHR32(x, 10))
#define BIG_SIGMA0_64(x)   XOR3(ROR64(x, 28), ROR64(x, 34), ROR64(x, 39))
#define BIG_SIGMA1_64(x)   XOR3(ROR64(x, 14), ROR64(x, 18), ROR64(x, 41))
#define SMALL_SIGMA0_64(x) XOR3(ROR64(x, 1), ROR64(x, 8), SHR64(x, 7))
#define SMALL_SIGMA1_64(x) XOR3(ROR64(x, 19), ROR64(x, 61), SHR64(x, 6))

/* Round i renames the working variables (0 is a, 7 is h) instead of moving them. */
#define VAR(letter) vars[((letter) + 16 - i) % 8]
#define AGO(rounds) w[(i + 16 - (rounds)) % 16]

/*
 * Defines name(state, w), which absorbs the block w and overwrites it, and its parts. name_early()
 * runs the rounds [first, last) of the first 16, and name_late() later ones, 16 at a time.
 */
#define DEFINE_SHA2(name, n, rounds, constants)                                                    \
	ROUNDS_TARGET HBS_INLINE void name##_one(word##n vars[8], word##n word, int done, int i)   \
	{                                                                                          \
		word##n sum = ADD##n(word, SPLAT##n((constants)[done + i]));                       \
                                                                                                   \
		sum = ADD##n(sum, VAR(7));                                                         \
		sum = ADD##n(sum, CHOOSE(VAR(4), VAR(5), VAR(6)));                                 \
		sum = ADD##n(sum, BIG_SIGMA1_##n(VAR(4)));                                         \
		VAR(3) = ADD##n(VAR(3), sum);                                                      \
		sum = ADD##n(sum, MAJORITY(VAR(0), VAR(1), VAR(2)));                               \
		VAR(7) = ADD##n(sum, BIG_SIGMA0_##n(VAR(0)));                                      \
	}                                                                                          \
                                                                                                   \
	ROUNDS_TARGET HBS_INLINE void name##_early(word##n vars[8], const word##n w[16],           \
						   int first, int last)                            \
	{                                                                                          \
		HBS_UNROLL                                                                         \
		for (int i = 0; i < 16; i++) {                                                     \
			if (i >= first && i < last) {                                              \
				name##_one(vars, w[i], 0, i);                                      \
			}                                                                          \
		}                                                                                  \
	}                                                                                          \
                                                                                                   \
	ROUNDS_TARGET HBS_INLINE void name##_extend(word##n w[16], int i)                          \
	{                                                                                          \
		w[i] = ADD##n(w[i], SMALL_SIGMA0_##n(AGO(15)));                                    \
		w[i] = ADD##n(w[i], AGO(7));                                                       \
		w[i] = ADD##n(w[i], SMALL_SIGMA1_##n(AGO(2)));                                     \
	}                                                                                          \
                                                                                                   \
	ROUNDS_TARGET HBS_INLINE void name##_late(word##n vars[8], word##n w[16], int first,       \
						  int last)                                        \
	{                                                                                          \
		for (int done = first; done < last; done += 16) {                                  \
			HBS_UNROLL                                                                 \
			for (int i = 0; i < 16; i++) {                                             \
				name##_extend(w, i);                                               \
				name##_one(vars, w[i], done, i);                                   \
			}                                                                          \
		}                                                                                  \
	}                                                                                          \
                                                                                                   \
	ROUNDS_TARGET static void name(word##n state[8], word##n w[16])                            \
	{                                                                                          \
		word##n vars[8];                                                                   \
                                                                                                   \
		for (int i = 0; i < 8; i++) {                                                      \
			vars[i] = state[i];                                                        \
		}                                                                                  \
		name##_early(vars, w, 0, 16);                                                      \
		name##_late(vars, w, 16, rounds);                                                  \
		for (int i = 0; i < 8; i++) {                                                      \
			state[i] = ADD##n(state[i], vars[i]);                                      \
		}                                                                                  \
	}

DEFINE_SHA2(sha256_rounds, 32, 64, hbs_sha256_constants)
DEFINE_SHA2(sha512_rounds, 64, 80, hbs_sha512_constants)

ROUNDS_TARGET HBS_INLINE void keccak_chi(word64 plane[5], word64 a, word64 b, word64 c, word64 d,
					 word64 e)
{
	plane[0] = CHI(a, b, c);
	plane[1] = CHI(b, c, d);
	plane[2] = CHI(c, d, e);
	plane[3] = CHI(d, e, a);
	plane[4] = CHI(e, a, b);
}

/* A word after theta, and after rho. The count is spelt out, as AVX-512 needs an immediate. */
#define THETA(at)        XOR(in[at], effect[(at) % 5])
#define MOVED(at, count) ROR64(THETA(at), 64 - (count))

/* One round from `in` to `out`. Word (x, y) is at x + 5 y. */
ROUNDS_TARGET HBS_INLINE void keccak_round(word64 out[25], const word64 in[25], uint64_t constant)
{
	word64 parity[5], effect[5];

	HBS_UNROLL
	for (int x = 0; x < 5; x++) {
		parity[x] = XOR3(XOR3(in[x], in[x + 5], in[x + 10]), in[x + 15], in[x + 20]);
	}
	/* XOR3 could take both parities in THETA, but AVX-512 would then run out of registers. */
	HBS_UNROLL
	for (int x = 0; x < 5; x++) {
		effect[x] = XOR(parity[(x + 4) % 5], ROR64(parity[(x + 1) % 5], 63));
	}
	keccak_chi(out, THETA(0), MOVED(6, 44), MOVED(12, 43), MOVED(18, 21), MOVED(24, 14));
	keccak_chi(out + 5, MOVED(3, 28), MOVED(9, 20), MOVED(10, 3), MOVED(16, 45), MOVED(22, 61));
	keccak_chi(out + 10, MOVED(1, 1), MOVED(7, 6), MOVED(13, 25), MOVED(19, 8), MOVED(20, 18));
	keccak_chi(out + 15, MOVED(4, 27), MOVED(5, 36), MOVED(11, 10), MOVED(17, 15),
		   MOVED(23, 56));
	keccak_chi(out + 20, MOVED(2, 62), MOVED(8, 55), MOVED(14, 39), MOVED(15, 41),
		   MOVED(21, 2));
	out[0] = XOR(out[0], SPLAT64(constant));
}

ROUNDS_TARGET static void keccak_rounds(word64 state[25])
{
	word64 other[25];

	for (int round = 0; round < 24; round += 2) {
		keccak_round(other, state, hbs_keccak_constants[round]);
		keccak_round(state, other, hbs_keccak_constants[round + 1]);
	}
}

/* The kernel's functions. Each takes as many lanes at a time as a word holds. */
#define LOAD_LANES(words, rows, count)                                                             \
	for (size_t i = 0; i < (count); i++) {                                                     \
		LOAD((words)[i], &(rows)[i].lane[lane]);                                           \
	}
#define STORE_LANES(rows, words, count)                                                            \
	for (size_t i = 0; i < (count); i++) {                                                     \
		STORE(&(rows)[i].lane[lane], (words)[i]);                                          \
	}

ROUNDS_TARGET static void sha256_rows(struct hbs_row *out, size_t words, const uint32_t start[8],
				      const struct hbs_row *blocks, size_t count)
{
	for (size_t lane = 0; lane < HBS_LANES; lane += WORD_LANES(32)) {
		word32 state[8], w[16];

		for (size_t i = 0; i < 8; i++) {
			state[i] = SPLAT32(start[i]);
		}
		for (size_t block = 0; block < count; block++) {
			LOAD_LANES(w, blocks + 16 * block, 16)
			sha256_rounds(state, w);
		}
		STORE_LANES(out, state, words < 8 ? words : 8)
	}
}

ROUNDS_TARGET static void sha512_rows(struct hbs_wide_row rows[8],
				      const struct hbs_wide_row block[16])
{
	for (size_t lane = 0; lane < HBS_LANES; lane += WORD_LANES(64)) {
		word64 state[8], w[16];

		LOAD_LANES(state, rows, 8)
		LOAD_LANES(w, block, 16)
		sha512_rounds(state, w);
		STORE_LANES(rows, state, 8)
	}
}

/* Two rows of big-endian words make one of Keccak's little-endian words. */
ROUNDS_TARGET static void shake_rows(struct hbs_row *out, size_t words, const uint64_t start[25],
				     const struct hbs_row *blocks, size_t count, size_t rate)
{
	for (size_t lane = 0; lane < HBS_LANES; lane += WORD_LANES(64)) {
		const struct hbs_row *rows = blocks;
		word64 state[25];

		for (size_t i = 0; i < 25; i++) {
			state[i] = SPLAT64(start[i]);
		}
		for (size_t block = 0; block < count; block++) {
			for (size_t i = 0; i < rate; i++, rows += 2) {
				const word64 low = WIDEN(&rows[0].lane[lane]);
				const word64 high = WIDEN(&rows[1].lane[lane]);

				state[i] = XOR(state[i], swap_bytes(XOR(low, ROR64(high, 32))));
			}
			keccak_rounds(state);
		}
		for (size_t i = 0; i < words / 2; i++) {
			const word64 word = swap_bytes(state[i]);

			NARROW(&out[2 * i].lane[lane], word);
			NARROW(&out[2 * i + 1].lane[lane], SHR64(word, 32));
		}
	}
}

#endif /* HBS_ROUNDS_H */
