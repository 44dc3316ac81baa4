/*
 * The frames of the Thumb-2 kernels, with their unwind information.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

/* The bytes that r4 to r11 and lr take on the stack. */
#define SAVED (9 * 4)

/* Start a kernel. Its frame is `size` bytes, then `arguments` (1 to 4) from r0 up, then SAVED. */
.macro ENTER name, arguments, size
	SECTION \name
	FUNCTION \name
	.if \arguments == 1
	push {r0, r4-r11, lr}
	.elseif \arguments == 2
	push {r0, r1, r4-r11, lr}
	.elseif \arguments == 3
	push {r0-r2, r4-r11, lr}
	.else
	push {r0-r11, lr}
	.endif
	FRAME_GREW (SAVED + 4 * \arguments)
	SAVED_AT (4 * \arguments), r4, r5, r6, r7, r8, r9, r10, r11, lr
	sub sp, #\size
	FRAME_GREW (\size)
.endm

.macro LEAVE name
	add sp, #.Lcfa - SAVED
	.cfi_def_cfa_offset SAVED
	pop {r4-r11, pc}
	END \name
.endm

/* A subroutine shares its caller's frame, and keeps its return address at `slot` in it. */
.macro SUBROUTINE name, slot
	SECTION \name
	LOCAL_FUNCTION \name
	str lr, [sp, #\slot]
	.cfi_offset lr, \slot
.endm

.macro END_SUBROUTINE name, slot
	ldr pc, [sp, #\slot]
	END \name
.endm

/* DWARF 4, 7.7.1 and 7.23. */
#define DW_CFA_def_cfa_expression 0x0f
#define DW_OP_deref               0x06
#define DW_OP_const1u             0x08
#define DW_OP_const2s             0x0b
#define DW_OP_const4u             0x0c
#define DW_OP_minus               0x1c
#define DW_OP_mul                 0x1e
#define DW_OP_plus                0x22
#define DW_OP_eq                  0x29
#define DW_OP_breg(n)             (0x70 + (n))

#define BYTE(x, i) (((x) >> (8 * (i))) & 0xff)

/* Six bytes that add .Lmoved to sp, and thirteen for each pass but the first. */
#define PASS_EXPRESSION_SIZE (6 + 13 * 7)

.macro SUBTRACT_PASS k
	.if (.Lt > 0) && (.Lt % 8 == 0)
	.cfi_escape DW_OP_breg(5), .Lfirst_k & 0x7f, DW_OP_deref
	.cfi_escape DW_OP_const4u, BYTE(\k, 0), BYTE(\k, 1), BYTE(\k, 2), BYTE(\k, 3), DW_OP_eq
	.cfi_escape DW_OP_const1u, 4 * .Lt, DW_OP_mul, DW_OP_minus
	.endif
.endm

/*
 * The frame address inside ROUNDS, where each pass moves sp up by 32 bytes and no register counts
 * the passes. The word at r5 + `first_k` is the pass's first constant K[8j], which gives j away.
 * sp has moved by 32j + `ahead`.
 */
.macro CFA_IN_ROUNDS first_k, ahead
	.set .Lfirst_k, \first_k
	.set .Lmoved, .Lcfa - \ahead
	.cfi_escape DW_CFA_def_cfa_expression, PASS_EXPRESSION_SIZE, DW_OP_breg(13), 0
	.cfi_escape DW_OP_const2s, BYTE(.Lmoved, 0), BYTE(.Lmoved, 1), DW_OP_plus
	FOR_EACH_K SUBTRACT_PASS
.endm
