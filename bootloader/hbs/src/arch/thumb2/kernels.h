/*
 * The jobs of backend.h that the Thumb-2 kernels take on. The small profile has only the first two.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_THUMB2_KERNELS_H
#define HBS_THUMB2_KERNELS_H

#include "../../suite.h"

#define HBS_ARCH_BYTES
#define HBS_ARCH_SHA256

#if HBS_FAST_KERNELS

#define HBS_ARCH_SHA512
#define HBS_ARCH_KECCAK

/* chain.inc has one kernel for each shape of block, and assembles those that the build needs. */
void hbs_lms_chain_n24(const uint32_t start[8], uint8_t *block, unsigned int steps);
void hbs_lms_chain_n32(const uint32_t start[8], uint8_t *block, unsigned int steps);
void hbs_slh_dsa_chain_n16(const uint32_t start[8], uint8_t *block, unsigned int steps);
void hbs_slh_dsa_chain_n24(const uint32_t start[8], uint8_t *block, unsigned int steps);
void hbs_slh_dsa_chain_n32(const uint32_t start[8], uint8_t *block, unsigned int steps);

/* The first test is a constant, so that even -O0 never names a kernel that was left out. */
#define HBS_NEEDS(built, suite, wanted)                                                            \
	(((built) & (wanted)) != 0 && hbs_suite_in((built) & (HBS_ANY_SHA2), suite, wanted))

#define HBS_ARCH_LMS_CHAIN
HBS_INLINE bool hbs_arch_lms_chain(unsigned int suite, const uint32_t start[8], uint8_t *block,
				   unsigned int steps)
{
	if (HBS_NEEDS(HBS_LMS_TREES, suite, HBS_SHA2_N24)) {
		hbs_lms_chain_n24(start, block, steps);
	} else if ((HBS_LMS_TREES & HBS_SHA2_N32) != 0) {
		hbs_lms_chain_n32(start, block, steps);
	}
	return true;
}

/* shake_chain.inc */
void hbs_lms_shake_chain_n24(uint8_t *block, unsigned int steps);
void hbs_lms_shake_chain_n32(uint8_t *block, unsigned int steps);

#define HBS_ARCH_LMS_SHAKE_CHAIN
HBS_INLINE bool hbs_arch_lms_shake_chain(unsigned int suite, uint8_t *block, unsigned int steps)
{
	if ((HBS_LMS_TREES & HBS_SHAKE256_N24) != 0 &&
	    hbs_suite_in(HBS_LMS_TREES & ~(unsigned int)HBS_ANY_SHA2, suite, HBS_SHAKE256_N24)) {
		hbs_lms_shake_chain_n24(block, steps);
	} else if ((HBS_LMS_TREES & HBS_SHAKE256_N32) != 0) {
		hbs_lms_shake_chain_n32(block, steps);
	}
	return true;
}

#define HBS_ARCH_SLH_DSA_CHAIN
HBS_INLINE bool hbs_arch_slh_dsa_chain(unsigned int suite, const uint32_t start[8], uint8_t *block,
				       unsigned int steps)
{
	if (HBS_NEEDS(HBS_SLH_DSA_SUITES, suite, HBS_SHA2_N16)) {
		hbs_slh_dsa_chain_n16(start, block, steps);
	} else if (HBS_NEEDS(HBS_SLH_DSA_SUITES, suite, HBS_SHA2_N24)) {
		hbs_slh_dsa_chain_n24(start, block, steps);
	} else if (((HBS_SLH_DSA_SUITES) & (HBS_SHA2_N32)) != 0) {
		hbs_slh_dsa_chain_n32(start, block, steps);
	}
	return true;
}

#if HBS_XMSS_TREES & HBS_SHA2_N32

/* xmss.inc. The chain takes at least one step. */
void hbs_xmss_chain_n32(const uint32_t seeded[8], const uint32_t address[6], uint8_t value[32],
			unsigned int step);
void hbs_xmss_parent_n32(const uint32_t seeded[8], const uint32_t address[6], uint8_t out[32],
			 uint32_t index, const uint8_t left[32], const uint8_t right[32]);

#define HBS_ARCH_XMSS
HBS_INLINE bool hbs_arch_xmss_chain(const uint32_t seeded[8], const uint32_t address[6],
				    uint8_t value[32], unsigned int step)
{
	if (step < HBS_XMSS_W - 1) {
		hbs_xmss_chain_n32(seeded, address, value, step);
	}
	return true;
}

HBS_INLINE bool hbs_arch_xmss_parent(const uint32_t seeded[8], const uint32_t address[6],
				     uint32_t index, uint8_t out[32], const uint8_t left[32],
				     const uint8_t right[32])
{
	hbs_xmss_parent_n32(seeded, address, out, index, left, right);
	return true;
}

#endif
#endif /* HBS_FAST_KERNELS */

#endif /* HBS_THUMB2_KERNELS_H */
