/*
 * Code whose cost can be worked out by hand. The comments give the cycles.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
	.syntax unified
	.thumb
	.section .text.timing, "ax", %progbits

	.balign 16
	.global mixed
	.type mixed, %function
mixed:
	push {r4, r5, lr}	/* 4 */
	ldr r1, [r0]		/* 2 */
	ldr r2, [r0, #4]	/* 1, after a load */
	ldr r3, [r0, r2]	/* 2, because it needs that load */
	str r3, [r0]		/* 0, after a load that does not give its address */
	ldr r3, [r0]		/* 2, because nothing overlaps a store */
	ldrd r4, r5, [r0]	/* 3 */
	ldm r0, {r0-r3}		/* 5 */
	movs r1, #3		/* 1 */
1:	subs r1, #1		/* 3 x 1 */
	bne 1b			/* 3 + 3 + 1 */
	pop {r4, r5, pc}	/* 4 */

	.balign 16
	.global awkward
	.type awkward, %function
awkward:
	movs r1, #4		/* 1 */
	str r1, [r0, r1]	/* 3, with an index that was only just computed */
	ldr r2, [r0]		/* 2 */
	ldr.w r2, [r0, #4]	/* 2, because it lies in two words */
	str.w r2, [r0, #1]	/* 0, and 2 for the odd address */
	ldr.w r2, [r0, #2]	/* 2, and 1; the third in a row to lie in two words */
	add.w r0, r0, #4	/* 1; the fourth */
	ldm r0, {r0-r2}		/* 4, and 1 for the late address */
	mov.w r0, #0		/* 1 */
	b 1f			/* 3 */
	nop
1:	bx lr			/* 1 */

/* Loops of 128 and 160 bytes, which run r0 times. */
	.irp size, 128, 160
	.balign 16
	.global loop_\size
	.type loop_\size, %function
loop_\size:
1:
	.rept \size / 4 - 1
	add.w r1, r1, #1
	.endr
	subs r0, #1
	bne 1b
	bx lr
	.endr

/* Ten lines of four cycles, then one more. The first waits 5 for flash, and each other waits 2. */
	.balign 16
	.global straight
	.type straight, %function
straight:
	.rept 40
	add.w r0, r0, #1
	.endr
	bx lr

/* Returns 5, unless the emulator carries the IT block's condition on past the branch. */
	.balign 16
	.global conditional_load
	.type conditional_load, %function
conditional_load:
	adr r1, 2f
	cmp r1, #0
	ite ne
	ldrne r0, [r1]
	moveq r0, #0
	b 1f
	.balign 4
2:	.word 3
1:	adds r0, #1
	adds r0, #1
	bx lr
