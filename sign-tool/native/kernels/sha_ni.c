/*
 * The kernel for the SHA extensions of x86, on processors such as Atoms that have no AVX.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "kernel.h"

#ifdef HBS_HAVE_SHA_NI
#define TARGET HBS_TARGET("sha,sse4.1")

#include "sha_ni_scan.h"

void hbs_use_sha_ni(struct hbs_kernel *kernel)
{
	kernel->name = "sha-ni";
	kernel->sha256_rows = sha256_rows;
	kernel->sha256_block = sha256_block;
	kernel->sha256_scan = sha256_scan;
	kernel->lms_chains = lms_chains;
}
#endif /* HBS_HAVE_SHA_NI */
