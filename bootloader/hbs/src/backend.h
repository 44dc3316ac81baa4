/*
 * All that a processor may do in its own way. Each job has a portable form, which the schemes use
 * unless arch/<processor>/kernels.h claims the job by defining its HBS_ARCH_* macro.
 *
 * hbs/config.h detects the processor. This file names its header, and backend.S its assembly.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_BACKEND_H
#define HBS_BACKEND_H

#include <hbs/config.h>

/* Where the value lies in the block of a chain step. The byte before it counts the steps. */
#define HBS_LMS_CHAIN_VALUE     23
#define HBS_SLH_DSA_CHAIN_VALUE 22

/* The Winternitz parameter of every XMSS set (RFC 8391, 5.2). A chain has w - 1 steps. */
#define HBS_XMSS_LG_W 4
#define HBS_XMSS_W    (1 << HBS_XMSS_LG_W)

/* Whether a RISC-V core has rori and rev8. */
#if defined(__riscv_zbb) || defined(__riscv_zbkb)
#define HBS_RV32_ROTATES 1
#else
#define HBS_RV32_ROTATES 0
#endif

#ifndef __ASSEMBLER__

#include "compiler.h"

#if HBS_THUMB2
#include "arch/thumb2/kernels.h"
#elif HBS_THUMB1
#include "arch/thumb1/kernels.h"
#elif HBS_RV32
#include "arch/rv32/kernels.h"
#endif

/* Whether a word at any address may be loaded whole, and is then little-endian. */
#if defined(__GNUC__) && defined(__ARM_FEATURE_UNALIGNED) && defined(__ARMEL__)
#define HBS_WORD_ACCESS 1
#else
#define HBS_WORD_ACCESS 0
#endif

/*
 * Four jobs are whole functions, which the back end defines in place of the portable ones:
 *
 * HBS_ARCH_BYTES   hbs_copy(), hbs_zero() and hbs_store_words() of bytes.h
 * HBS_ARCH_SHA256  hbs_sha256_blocks() of hbs/sha256.h
 * HBS_ARCH_SHA512  hbs_sha512_compress(), below
 * HBS_ARCH_KECCAK  hbs_keccak_permute() and the two after it, on a little-endian processor
 *
 * HBS_ARCH_SHA256_OPTIONAL leaves the portable function as a weak symbol, for processors whose
 * builds need not include backend.S. Bytes may lie at any alignment.
 */
#ifdef HBS_ARCH_SHA512
void hbs_sha512_compress(uint64_t state[8], const uint8_t block[128]);
#endif

/* The back end may keep the bits of a lane in any order. Encoding puts them in that order. */
#ifdef HBS_ARCH_KECCAK
void hbs_keccak_permute(uint64_t lanes[25]);
uint64_t hbs_keccak_encode(uint64_t lane);
uint64_t hbs_keccak_decode(uint64_t lane);
#endif

/*
 * Each of the other jobs is asked only for a suite of the build with the right hash function, and
 * returns whether it did the work. If it did not, it has changed nothing.
 */

/*
 * hbs_sha256_chain() for LMS (RFC 8554, Algorithm 4b) and SLH-DSA (FIPS 205, Algorithm 5), for at
 * least one step. The step counter does not pass 255. The 64 bytes of `block` are not padded, and
 * of those up to the end of the value, only the value and the counter may change.
 */
#ifndef HBS_ARCH_LMS_CHAIN
#define hbs_arch_lms_chain(suite, start, block, steps) false
#endif
#ifndef HBS_ARCH_SLH_DSA_CHAIN
#define hbs_arch_slh_dsa_chain(suite, start, block, steps) false
#endif

/* The same for LMS with SHAKE256. */
#ifndef HBS_ARCH_LMS_SHAKE_CHAIN
#define hbs_arch_lms_shake_chain(suite, block, steps) false
#endif

/*
 * hbs_xmss_chain() and hbs_xmss_parent() of xmss_hash.h, for HBS_SHA2_N32 alone. `seeded` is the
 * eight words of PRF's midstate, and `address` the first six words of the address.
 */
#ifndef HBS_ARCH_XMSS
#define hbs_arch_xmss_chain(seeded, address, value, step)              false
#define hbs_arch_xmss_parent(seeded, address, index, out, left, right) false
#endif

#endif /* __ASSEMBLER__ */

#endif /* HBS_BACKEND_H */
