/*
 * What differs between compilers, and which kernels each can build.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_COMPILER_H
#define HBS_COMPILER_H

#if defined(__GNUC__) || defined(__clang__)
#define HBS_TARGET(features) __attribute__((target(features)))
#else
/* MSVC offers every intrinsic everywhere. */
#define HBS_TARGET(features)
#endif

/*
 * Inlining, and unrolling the next loop fully, turn indexes into constants. In a debug or
 * sanitized build they would only make the compiler slow.
 */
#if defined(_MSC_VER) && !defined(__clang__)
#define HBS_INLINE static __forceinline
#define HBS_UNROLL
#elif !defined(__OPTIMIZE__) || defined(__SANITIZE_ADDRESS__)
#define HBS_INLINE static inline
#define HBS_UNROLL
#elif defined(__clang__)
#define HBS_INLINE static inline __attribute__((always_inline))
#define HBS_UNROLL _Pragma("unroll")
#else
#define HBS_INLINE static inline __attribute__((always_inline))
#define HBS_UNROLL _Pragma("GCC unroll 32")
#endif

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define HBS_HAVE_SHA_NI
/* GCC for Windows spills AVX registers to a stack that it has not aligned for them. */
#if !defined(__MINGW32__) || defined(__clang__)
#define HBS_HAVE_AVX2
#define HBS_HAVE_AVX512
#endif
#endif

/* Before version 16, clang has the SHA-2 intrinsics only if the whole build may use them. */
#if (defined(__AARCH64EL__) || defined(_M_ARM64)) &&                                               \
	(!defined(__clang__) || __clang_major__ >= 16 || defined(__ARM_FEATURE_SHA2) ||            \
	 defined(__ARM_FEATURE_CRYPTO))
#define HBS_HAVE_ARMV8
#endif

#endif /* HBS_COMPILER_H */
