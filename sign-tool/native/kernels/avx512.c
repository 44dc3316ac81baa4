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

#define ROUNDS_TARGET    HBS_TARGET("avx512f")
#define WORD_LANES(n)    (512 / (n))
#define LOAD(word, from) ((word) = _mm512_loadu_si512(from))
#define STORE(to, word)  _mm512_storeu_si512(to, word)
#define XOR              _mm512_xor_si512
#define AND              _mm512_and_si512
#define LOGIC            _mm512_ternarylogic_epi32
#define ADD32            _mm512_add_epi32
#define ADD64            _mm512_add_epi64
#define SHL32            _mm512_slli_epi32
#define SHR32            _mm512_srli_epi32
#define SHR64            _mm512_srli_epi64
#define ROR32            _mm512_ror_epi32
/* Keccak's counts are constants only once its loops are unrolled, so they cannot be immediates. */
#define ROR64(a, count)   _mm512_rorv_epi64(a, SPLAT64(count))
#define SPLAT32(constant) _mm512_set1_epi32((int)(constant))
#define SPLAT64(constant) _mm512_set1_epi64((long long)(constant))
#define TOP_BITS32(a)     _mm512_cmplt_epi32_mask(a, _mm512_setzero_si512())

#include "vector_loops.h"

void hbs_use_avx512(struct hbs_kernel *kernel)
{
	kernel->name = "avx512";
	kernel->sha256_rows = sha256_rows;
	kernel->sha256_scan = sha256_scan;
	kernel->lms_chains = lms_chains;
	kernel->sha512_rows = sha512_rows;
	kernel->keccak_rows = keccak_rows;
}
#endif /* HBS_HAVE_AVX512 */
