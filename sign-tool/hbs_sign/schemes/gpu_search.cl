/*
 * The counter search, in OpenCL C 1.2. gpu.py defines these for each shape of message:
 *
 *   FUNCTION          0 for SHA-256, 1 for SHA-512, 2 or 3 for SHAKE
 *   BLOCK_WORDS       the words in a block
 *   BLOCKS            the blocks that are left to hash: 1 or 2
 *   AT                the counter's offset in them, in bytes
 *   DIGEST_WORDS      the words in a digest
 *   BITS              the bits in a digit
 *   ROUND_CONSTANTS   those of the function
 *
 * A work item tries the 256 counters that differ in their last byte. All indexes are constants
 * once the loops are unrolled, so the compiler hoists whatever that byte does not reach.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#if FUNCTION == 0
typedef uint word;
#else
typedef ulong word;
#endif

#define WORD_SIZE ((int)sizeof(word))
#define IS_SHA2   (FUNCTION < 2)
#define INLINE    static inline __attribute__((always_inline))
#define UNROLL    _Pragma("unroll")
#define ROR(x, n) rotate(x, (word)(8 * WORD_SIZE - (n)))

constant word round_constants[] = {ROUND_CONSTANTS};

#if IS_SHA2
#define STATE_WORDS 8

#if FUNCTION == 0
#define ROUNDS          64
#define BIG_SIGMA0(x)   (ROR(x, 2) ^ ROR(x, 13) ^ ROR(x, 22))
#define BIG_SIGMA1(x)   (ROR(x, 6) ^ ROR(x, 11) ^ ROR(x, 25))
#define SMALL_SIGMA0(x) (ROR(x, 7) ^ ROR(x, 18) ^ (x) >> 3)
#define SMALL_SIGMA1(x) (ROR(x, 17) ^ ROR(x, 19) ^ (x) >> 10)
#else
#define ROUNDS          80
#define BIG_SIGMA0(x)   (ROR(x, 28) ^ ROR(x, 34) ^ ROR(x, 39))
#define BIG_SIGMA1(x)   (ROR(x, 14) ^ ROR(x, 18) ^ ROR(x, 41))
#define SMALL_SIGMA0(x) (ROR(x, 1) ^ ROR(x, 8) ^ (x) >> 7)
#define SMALL_SIGMA1(x) (ROR(x, 19) ^ ROR(x, 61) ^ (x) >> 6)
#endif

/* Round i renames the working variables (0 is a, 7 is h) instead of moving them. */
#define VAR(letter) vars[((letter) + ROUNDS - i) % 8]
#define AGO(rounds) w[(i + 16 - (rounds)) % 16]

INLINE void absorb(word state[STATE_WORDS], word w[BLOCK_WORDS])
{
	word vars[8];

	UNROLL
	for (int i = 0; i < 8; i++) {
		vars[i] = state[i];
	}
	UNROLL
	for (int i = 0; i < ROUNDS; i++) {
		if (i >= 16) {
			AGO(0) += SMALL_SIGMA0(AGO(15)) + AGO(7) + SMALL_SIGMA1(AGO(2));
		}

		const word sum = VAR(7) + round_constants[i] + AGO(0) + BIG_SIGMA1(VAR(4)) +
				 bitselect(VAR(6), VAR(5), VAR(4));

		VAR(3) += sum;
		VAR(7) = sum + BIG_SIGMA0(VAR(0)) + bitselect(VAR(0), VAR(1), VAR(0) ^ VAR(2));
	}
	UNROLL
	for (int i = 0; i < 8; i++) {
		state[i] += vars[i];
	}
}
#else
#define STATE_WORDS 25

/* Keccak-f[1600], with word (x, y) at x + 5 y. */
INLINE void absorb(word state[STATE_WORDS], word w[BLOCK_WORDS])
{
	UNROLL
	for (int i = 0; i < BLOCK_WORDS; i++) {
		state[i] ^= w[i];
	}
	for (int round = 0; round < 24; round++) {
		word parity[5] = {0}, moved[25];
		int x = 1, y = 0;

		UNROLL
		for (int i = 0; i < 25; i++) {
			parity[i % 5] ^= state[i];
		}
		UNROLL
		for (int i = 0; i < 25; i++) {
			state[i] ^= parity[(i + 4) % 5] ^ ROR(parity[(i + 1) % 5], 63);
		}
		/* The walk that gives rho its offsets (FIPS 202, 3.2.2) is also pi's. */
		moved[0] = state[0];
		UNROLL
		for (int t = 0; t < 24; t++) {
			const int next_y = (2 * x + 3 * y) % 5;

			moved[y + 5 * next_y] =
				rotate(state[x + 5 * y], (word)((t + 1) * (t + 2) / 2));
			x = y;
			y = next_y;
		}
		UNROLL
		for (int i = 0; i < 25; i++) {
			const int row = i - i % 5;

			state[i] =
				moved[i] ^ (~moved[row + (i + 1) % 5] & moved[row + (i + 2) % 5]);
		}
		state[0] ^= round_constants[round];
	}
}
#endif

INLINE void put_byte(word *words, int at, uchar byte)
{
	const int place = IS_SHA2 ? WORD_SIZE - 1 - at % WORD_SIZE : at % WORD_SIZE;

	words[at / WORD_SIZE] |= (word)byte << (8 * place);
}

/* Add each pair of neighbouring fields. */
INLINE word add_fields(word fields, int width)
{
	const word lower = (word)-1 / (((word)1 << width) + 1);

	return (fields & lower) + (fields >> width & lower);
}

INLINE uint digit_sum(const word digest[DIGEST_WORDS])
{
	word sums = 0;

	UNROLL
	for (int i = 0; i < DIGEST_WORDS; i++) {
		word fields = digest[i];

		UNROLL
		for (int width = BITS; width < 8; width *= 2) {
			fields = add_fields(fields, width);
		}
		/* Sixteen digits of at most four bits add up to less than 256. */
		sums += BITS == 8 ? add_fields(fields, 8) : fields;
	}
	if (BITS != 8) {
		sums = add_fields(sums, 8);
	}
	/* The top 16 bits of this product are the sum of all the 16-bit fields. */
	return (uint)(sums * ((word)-1 / 0xFFFF) >> (8 * WORD_SIZE - 16));
}

/*
 * Lower `found` to the least offset in [skip, count) whose counter, `base` + offset, is wanted.
 * `base` is a multiple of 256. `given` is the state and then the padded blocks, with counter 0.
 */
kernel void find(constant ulong *given, ulong base, uint skip, uint count, uint least_sum,
		 volatile global uint *found)
{
	const uint first = 256 * (uint)get_global_id(0);
	word blocks[BLOCKS * BLOCK_WORDS];

	if (first >= *found) {
		return;
	}
	UNROLL
	for (int i = 0; i < BLOCKS * BLOCK_WORDS; i++) {
		const bool zero = i > (AT + 8) / WORD_SIZE && i < BLOCKS * BLOCK_WORDS - 2;

		blocks[i] = zero ? 0 : (word)given[STATE_WORDS + i];
	}
	UNROLL
	for (int i = 0; i < 7; i++) {
		put_byte(blocks, AT + i, (uchar)((base + first) >> (56 - 8 * i)));
	}
	for (uint last = 0; last < 256; last++) {
		word state[STATE_WORDS], w[BLOCKS * BLOCK_WORDS];

		UNROLL
		for (int i = 0; i < STATE_WORDS; i++) {
			state[i] = (word)given[i];
		}
		UNROLL
		for (int i = 0; i < BLOCKS * BLOCK_WORDS; i++) {
			w[i] = blocks[i];
		}
		put_byte(w, AT + 7, (uchar)last);
		absorb(state, w);
#if BLOCKS == 2
		absorb(state, w + BLOCK_WORDS);
#endif
		if (digit_sum(state) >= least_sum && first + last >= skip && first + last < count) {
			atomic_min(found, first + last);
			return;
		}
	}
}
