/*
 * The AVX-512 kernel: sixteen lanes of SHA-256, or eight of SHA-512 or Keccak, in each register.
 * It needs only AVX-512F, which has rotations and any logic of three inputs.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "kernel.h"

#ifdef HBS_HAVE_AVX512
#include <immintrin.h>
#if defined(__clang__) && defined(_MSC_VER)
/* clang-cl leaves these out unless the whole build may use them. */
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <avx512fintrin.h>
#endif

typedef __m512i word32;
typedef __m512i word64;

#define ROUNDS_TARGET     HBS_TARGET("avx512f")
#define WORD_LANES(n)     (512 / (n))
#define LOAD(word, from)  ((word) = _mm512_loadu_si512(from))
#define STORE(to, word)   _mm512_storeu_si512(to, word)
#define XOR               _mm512_xor_si512
#define AND               _mm512_and_si512
#define LOGIC             _mm512_ternarylogic_epi64
#define ADD32             _mm512_add_epi32
#define ADD64             _mm512_add_epi64
#define SHL32             _mm512_slli_epi32
#define SHR32             _mm512_srli_epi32
#define SHR64             _mm512_srli_epi64
#define ROR32             _mm512_ror_epi32
#define ROR64             _mm512_ror_epi64
#define SPLAT32(constant) _mm512_set1_epi32((int)(constant))
#define SPLAT64(constant) _mm512_set1_epi64((long long)(constant))
#define TOP_BITS32(a)     _mm512_cmplt_epi32_mask(a, _mm512_setzero_si512())
#define WIDEN(from)       _mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)(from)))
#define NARROW(to, word)  _mm256_storeu_si256((__m256i *)(to), _mm512_cvtepi64_epi32(word))

/* AVX-512F cannot shuffle bytes, so a mask chooses between two rotations. */
ROUNDS_TARGET HBS_INLINE word64 swap_bytes(word64 word)
{
	return LOGIC(SPLAT32(0xFF00FF00U), ROR32(word, 8), ROR32(word, 24), 0xCA);
}

#include "vector_loops.h"

void hbs_use_avx512(struct hbs_kernel *kernel)
{
	kernel->name = "avx512";
	kernel->sha256_rows = sha256_rows;
	kernel->sha256_scan = sha256_scan;
	kernel->lms_chains = lms_chains;
	kernel->sha512_rows = sha512_rows;
	kernel->shake_rows = shake_rows;
}
#endif /* HBS_HAVE_AVX512 */
