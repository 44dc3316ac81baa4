/*
 * The assembly of the processor that hbs/config.h detects. For any other, this file has no code.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "backend.h"

/* With HBS_REPORT_KERNELS, the assembler says which code each hash function of the build gets. */
#ifdef HBS_REPORT_KERNELS
.macro REPORT hash, kernel
	.print "mcuboot-hbs: \hash uses \kernel"
.endm

#if defined(HBS_EXTERNAL_SHA256)
	REPORT "SHA-256", "the function that the application supplies"
#elif HBS_FAST_KERNELS
	REPORT "SHA-256", "the Thumb-2 kernels for blocks and chains"
#elif HBS_THUMB2
	REPORT "SHA-256", "the Thumb-2 kernel for blocks"
#elif HBS_THUMB1
	REPORT "SHA-256", "the Thumb-1 kernel"
#elif HBS_RV32 && defined(__riscv_zknh)
	REPORT "SHA-256", "the RV32 kernel with Zknh"
#elif HBS_RV32 && HBS_RV32_ROTATES
	REPORT "SHA-256", "the RV32 kernel with Zbb or Zbkb"
#elif HBS_RV32
	REPORT "SHA-256", "the RV32 kernel"
#else
	REPORT "SHA-256", "portable C"
#endif

#ifdef HBS_SHA256_MESSAGES
	REPORT "SHA-256 of a whole message", "the hash engine, unless that fails"
#endif
#ifdef HBS_SHA256_ENGINE
	REPORT "SHA-256 outside the kernels for chains", "the engine for blocks, unless that fails"
#endif

#if HBS_WITH_SHA512 && HBS_FAST_KERNELS
	REPORT "SHA-512", "the Thumb-2 kernel"
#elif HBS_WITH_SHA512
	REPORT "SHA-512", "portable C"
#endif

#if HBS_WITH_SHAKE && HBS_FAST_KERNELS
	REPORT "SHAKE", "the Thumb-2 kernel"
#elif HBS_WITH_SHAKE
	REPORT "SHAKE", "portable C"
#endif
#endif /* HBS_REPORT_KERNELS */

/* sha256.c defines this too if only the C got that macro, so that no kernel hides the engine. */
#if HBS_THUMB2 || HBS_THUMB1 || HBS_RV32
	.globl hbs_assembly_needs_HBS_EXTERNAL_SHA256_too
	.set hbs_assembly_needs_HBS_EXTERNAL_SHA256_too, 1
#endif

#if HBS_THUMB2
#include "arch/thumb2/kernels.inc"
#elif HBS_THUMB1
#include "arch/thumb1/kernels.inc"
#elif HBS_RV32
#include "arch/rv32/kernels.inc"
#endif
