/*
 * What a build of the verifier contains. Assembly includes this file too.
 *
 * HBS_USER_CONFIG       include "hbs_user_config.h", which sets the HBS_*_SUITES below
 * HBS_PROFILE_SMALL     leave out every kernel that is larger than the portable C
 * HBS_TRUST             build the functions of trust.h; hbs_user_config.h may define it too
 * HBS_PORTABLE          use no assembly
 * HBS_EXTERNAL_SHA256   the application supplies hbs_sha256_blocks()
 * HBS_SHA256_ENGINE     the application supplies hbs_sha256_engine(), which may fail
 * HBS_SHA256_MESSAGES   the application supplies hbs_sha256_message(), which may fail
 * HBS_KERNEL_SECTION    the linker section of the assembly kernels, such as .ramfunc
 * HBS_REPORT_KERNELS    print which kernels were chosen while backend.S is assembled
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_CONFIG_H
#define HBS_CONFIG_H

/* A suite is a hash function with an output length n. */
#define HBS_SHA2_N32     0x001
#define HBS_SHA2_N24     0x002
#define HBS_SHAKE256_N32 0x004
#define HBS_SHAKE256_N24 0x008
#define HBS_SHA2_N16     0x010
#define HBS_SHAKE256_N16 0x020
#define HBS_SHA2_N64     0x040
#define HBS_SHAKE256_N64 0x080
#define HBS_SHAKE128_N32 0x100

#define HBS_ANY_N16  (HBS_SHA2_N16 | HBS_SHAKE256_N16)
#define HBS_ANY_N24  (HBS_SHA2_N24 | HBS_SHAKE256_N24)
#define HBS_ANY_N32  (HBS_SHA2_N32 | HBS_SHAKE256_N32 | HBS_SHAKE128_N32)
#define HBS_ANY_N64  (HBS_SHA2_N64 | HBS_SHAKE256_N64)
#define HBS_ANY_SHA2 (HBS_SHA2_N16 | HBS_SHA2_N24 | HBS_SHA2_N32 | HBS_SHA2_N64)

/* The suites that each scheme is built for. A scheme with none is left out. */
#ifdef HBS_USER_CONFIG
#include "hbs_user_config.h"
#else
#define HBS_LMS_SUITES     (HBS_SHA2_N32 | HBS_SHAKE256_N32 | HBS_ANY_N24)
#define HBS_HSS_SUITES     HBS_LMS_SUITES
#define HBS_XMSS_SUITES    (HBS_ANY_N24 | HBS_ANY_N32 | HBS_ANY_N64)
#define HBS_XMSSMT_SUITES  HBS_XMSS_SUITES
#define HBS_SLH_DSA_SUITES (HBS_LMS_SUITES | HBS_ANY_N16)
#endif

#ifndef HBS_LMS_SUITES
#define HBS_LMS_SUITES 0
#endif
#ifndef HBS_HSS_SUITES
#define HBS_HSS_SUITES 0
#endif
#ifndef HBS_XMSS_SUITES
#define HBS_XMSS_SUITES 0
#endif
#ifndef HBS_XMSSMT_SUITES
#define HBS_XMSSMT_SUITES 0
#endif
#ifndef HBS_SLH_DSA_SUITES
#define HBS_SLH_DSA_SUITES 0
#endif

/* Everything below follows from the above. */
#define HBS_LMS_TREES  ((HBS_LMS_SUITES) | (HBS_HSS_SUITES))
#define HBS_XMSS_TREES ((HBS_XMSS_SUITES) | (HBS_XMSSMT_SUITES))
#define HBS_SUITES     (HBS_LMS_TREES | HBS_XMSS_TREES | (HBS_SLH_DSA_SUITES))

#define HBS_WITH_SHAKE (HBS_SUITES & ~HBS_ANY_SHA2)
#define HBS_WITH_SHA512                                                                            \
	((HBS_SUITES & HBS_SHA2_N64) | ((HBS_SLH_DSA_SUITES) & (HBS_SHA2_N24 | HBS_SHA2_N32)))

/* The kernels are for bare-metal, little-endian ELF targets. */
#if defined(__ELF__) && !defined(__linux__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&        \
	!defined(HBS_PORTABLE) && !defined(HBS_EXTERNAL_SHA256)
#define HBS_ASSEMBLY 1
#else
#define HBS_ASSEMBLY 0
#endif

/* Thumb-2 with unaligned loads: Cortex-M3, M4, M7, M33 and later. */
#if HBS_ASSEMBLY && defined(__thumb2__) && defined(__ARM_FEATURE_UNALIGNED)
#define HBS_THUMB2 1
#else
#define HBS_THUMB2 0
#endif

#if HBS_THUMB2 && !defined(HBS_PROFILE_SMALL)
#define HBS_FAST_KERNELS 1
#else
#define HBS_FAST_KERNELS 0
#endif

/* Cortex-M0, M0+ and M23, and the others where unaligned loads are not allowed. */
#if HBS_ASSEMBLY && defined(__thumb__) && __ARM_ARCH >= 6 && !HBS_THUMB2 &&                        \
	!defined(HBS_PROFILE_SMALL)
#define HBS_THUMB1 1
#else
#define HBS_THUMB1 0
#endif

/* 32-bit RISC-V with all 32 registers. */
#if HBS_ASSEMBLY && defined(__riscv) && __riscv_xlen == 32 && !defined(__riscv_32e) &&             \
	!defined(HBS_PROFILE_SMALL)
#define HBS_RV32 1
#else
#define HBS_RV32 0
#endif

#endif /* HBS_CONFIG_H */
