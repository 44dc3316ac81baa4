/*
 * Sections and symbols, for the assembly of every processor.
 *
 * Each function has the unwind information that lets a debugger show its callers. That goes to
 * .debug_frame, which takes no flash. .Lcfa is the distance from sp to DWARF's canonical frame
 * address, which is the caller's sp.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "../sha256_constants.h"

	.cfi_sections .debug_frame

/* The section of a kernel or its constants. */
.macro SECTION name
#ifdef HBS_KERNEL_SECTION
	.section HBS_KERNEL_SECTION, "ax", %progbits
#else
	.section .text.\name, "ax", %progbits
#endif
.endm

.macro LOCAL_FUNCTION name, alignment=4
	.balign \alignment
	.type \name, %function
\name:
	.cfi_startproc
	.set .Lcfa, 0
.endm

.macro FUNCTION name, alignment=4
	.global \name
	LOCAL_FUNCTION \name, \alignment
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

/* Record that sp has moved down by `bytes`. */
.macro FRAME_GREW bytes
	.set .Lcfa, .Lcfa + \bytes
	.cfi_def_cfa_offset .Lcfa
.endm

/* Record that the caller's `registers` lie in order from `offset` above sp. */
.macro SAVED_AT offset, registers:vararg
	.set .Lslot, \offset - .Lcfa
	.irp saved, \registers
	.cfi_offset \saved, .Lslot
	.set .Lslot, .Lslot + 4
	.endr
.endm

/* Constants lie beside the code, so that they move to RAM with it. */
.macro TABLE name, directive, values:vararg
	SECTION \name
	.balign 16
	.global \name
	.type \name, %object
\name:
	\directive \values
	.size \name, . - \name
.endm
