/*
 * The AVX2 kernel: eight lanes of SHA-256, or four of SHA-512 or Keccak, in each register.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "kernel.h"

#ifdef HBS_HAVE_AVX2
#include <immintrin.h>
#if defined(__clang__) && defined(_MSC_VER)
/* clang-cl leaves these out unless the whole build may use them. */
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#endif

typedef __m256i word32;
typedef __m256i word64;

#define ROUNDS_TARGET     HBS_TARGET("avx2")
#define WORD_LANES(n)     (256 / (n))
#define LOAD(word, from)  ((word) = _mm256_loadu_si256((const __m256i *)(from)))
#define STORE(to, word)   _mm256_storeu_si256((__m256i *)(to), word)
#define XOR               _mm256_xor_si256
#define AND               _mm256_and_si256
#define AND_NOT           _mm256_andnot_si256
#define ADD32             _mm256_add_epi32
#define ADD64             _mm256_add_epi64
#define SHR32             _mm256_srli_epi32
#define SHR64             _mm256_srli_epi64
#define SHL32             _mm256_slli_epi32
#define ROR32(a, count)   XOR(SHR32(a, count), SHL32(a, 32 - (count)))
#define ROR64(a, count)   XOR(SHR64(a, count), _mm256_slli_epi64(a, 64 - (count)))
#define SPLAT32(constant) _mm256_set1_epi32((int)(constant))
#define SPLAT64(constant) _mm256_set1_epi64x((long long)(constant))
#define TOP_BITS32(a)     _mm256_movemask_ps(_mm256_castsi256_ps(a))
#define WIDEN(from)       _mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)(from)))
#define NARROW(to, word)  _mm_storeu_si128((__m128i *)(to), lower_halves(word))

ROUNDS_TARGET HBS_INLINE __m128i lower_halves(word64 word)
{
	return _mm256_castsi256_si128(
		_mm256_permutevar8x32_epi32(word, _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6)));
}

ROUNDS_TARGET HBS_INLINE word64 swap_bytes(word64 word)
{
	const long long low = 0x0405060700010203, high = 0x0C0D0E0F08090A0B;

	return _mm256_shuffle_epi8(word, _mm256_setr_epi64x(low, high, low, high));
}

#include "vector_loops.h"

void hbs_use_avx2(struct hbs_kernel *kernel)
{
	kernel->name = "avx2";
	kernel->sha256_rows = sha256_rows;
	kernel->sha256_scan = sha256_scan;
	kernel->lms_chains = lms_chains;
	kernel->sha512_rows = sha512_rows;
	kernel->shake_rows = shake_rows;
}
#endif /* HBS_HAVE_AVX2 */
