/*
 * The same kernel in AVX's encoding, whose third operand saves most copies of registers. That
 * counts when two threads share a core.
 *
 * The SHA instructions have only the old encoding, and on Intel's processors they are very slow
 * while a 256-bit register is in use. So nothing here may be wider than 128 bits.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "kernel.h"

#ifdef HBS_HAVE_AVX2
#define TARGET HBS_TARGET("sha,avx")

#include "sha_ni_scan.h"

void hbs_use_sha_ni_avx(struct hbs_kernel *kernel)
{
	kernel->name = "sha-ni-avx";
	kernel->sha256_rows = sha256_rows;
	kernel->sha256_block = sha256_block;
	kernel->sha256_scan = sha256_scan;
	kernel->lms_chains = lms_chains;
}
#endif /* HBS_HAVE_AVX2 */
