/*
 * Whole Winternitz chains of LMS and SLH-DSA, in Thumb-2. kernels.h declares them.
 *
 * A step hashes one block: five words that stay the same, a sixth that holds the step counter and
 * the start of the value, the rest of the value, and padding. So six rounds are run once for the
 * chain, with the sixth word left out; adding it later to a and e has the same effect. The value
 * stays in registers from step to step.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

#define PARTIAL (LOCALS + 0)  /* W[16] to W[20], as far as the first five words decide them */
#define COUNTER (LOCALS + 20) /* W[5] without the value */
#define EARLY   (LOCALS + 24) /* V after six rounds */
#define FRAME   (LOCALS + 56)

/* The arguments, as pushed. The number of steps is turned into the last COUNTER. */
#define START (FRAME + 0)
#define BLOCK (FRAME + 4)
#define LAST  (FRAME + 8)

/* W[5 + i]: the end of word i - 1 of the value, then the start of word i or the padding. */
.macro MESSAGE_WORD to, i, previous, next
	.if \i < .Lwords
	lsl \to, \previous, #.Lshift
	orr \to, \to, \next, lsr #32 - .Lshift
	.elseif \i == .Lwords
	lsl \to, \previous, #.Lshift
	orr \to, \to, #0x80 << (.Lshift - 8)
	.else
	mov \to, #0
	.endif
.endm

/*
 * From W[5] to W[8] in r1 to r4 and W[9] to W[15] in V1 to V7, to what SCHEDULE 24 expects. This
 * also stores those eleven words, each after a load if there is one.
 */
.macro WORDS_16_TO_23
	FRAME_WORDS str, W(5), r1, r2, r3, r4, V1
	ldr V0, [sp, #PARTIAL]
	FRAME_WORDS str, W(10), V2, V3, V4
	ldr r0, [sp, #PARTIAL + 4]
	ldr r5, [sp, #PARTIAL + 8]
	FRAME_WORDS str, W(13), V5, V6
	add.w V0, V0, V1
	add.w V1, V2, r0
	ADD_SIGMA1 r5, r5, V0
	add.w V2, V3, r5
	ldr r0, [sp, #PARTIAL + 12]
	ldr r5, [sp, #PARTIAL + 16]
	str V7, [sp, #W(15)]
	add.w V3, V4, r0
	ADD_SIGMA1 V3, V3, V1
	ADD_SIGMA0 r5, r5, r1
	ADD_SIGMA1 r5, r5, V2
	add V4, V5, r5
	ADD_SIGMA0 r1, r1, r2
	ADD_SIGMA1 V5, r1, V3
	ADD_SIGMA0 r2, r2, r3
	ADD_SIGMA1 r2, r2, V4
	add V6, V7, r2
	ADD_SIGMA0 r3, r3, r4
	ADD_SIGMA1 r3, r3, V5
	add V7, V0, r3
	FRAME_WORDS str, W(16), V0, V1, V2, V3, V4, V5, V6
	mov.w V0, r4
.endm

/* The value is `n` bytes at `offset` in the block, and `before` bytes were hashed into `start`. */
.macro CHAIN name, offset, n, before
	.if (\offset <= 4 * 5) || (\offset >= 4 * 6)
	.error "The step counter and the start of the value must share word 5"
	.endif
	.set .Lwords, \n / 4
	.set .Lshift, 8 * (4 * 6 - \offset)
	.set .Lbits, 8 * (\before + \offset + \n)
ENTER \name, 3, FRAME
	mov r3, r0
	LOAD_BYTES r1, 0, 6
	bfc V5, #0, #.Lshift
	add r2, V5, r2, lsl #.Lshift
	str V5, [sp, #COUNTER]
	mov V5, #0
	str.w r2, [sp, #LAST]
	FRAME_WORDS str, W(0), V0, V1, V2, V3, V4, V5
	ADD_SIGMA0 V0, V0, V1
	ADD_SIGMA0 V1, V1, V2
	mov r1, #.Lbits
	ADD_SIGMA1 V1, V1, r1
	ADD_SIGMA0 V2, V2, V3
	ADD_SIGMA0 V3, V3, V4
	FRAME_WORDS str, PARTIAL, V0, V1, V2, V3, V4
	ldm r3, V
	FIRST_ROUNDS
	ldr r1, [sp, #BLOCK]
	ldr r5, [sp, #COUNTER]
	STORE_V EARLY
	LOAD_BYTES r1, \offset, .Lwords

.Lstep_\@:
	orr r1, r5, V0, lsr #32 - .Lshift
	add r5, #1 << .Lshift
	str.w r5, [sp, #COUNTER]
	MESSAGE_WORD r2, 1, V0, V1
	MESSAGE_WORD r3, 2, V1, V2
	MESSAGE_WORD r4, 3, V2, V3
	MESSAGE_WORD V1, 4, V3, V4
	MESSAGE_WORD V2, 5, V4, V5
	MESSAGE_WORD V3, 6, V5, V6
	MESSAGE_WORD V4, 7, V6, V7
	MESSAGE_WORD V5, 8, V7
	mov V6, #0
	mov V7, #.Lbits
	WORDS_16_TO_23
	SCHEDULE 24

	ldr.w r0, [sp, #W(5)]
	LOAD_V EARLY
	add V2, r0
	add V6, r0
	ROUNDS 6
	ldr r4, [sp, #START]
	ldr r5, [sp, #COUNTER]
	ldr r0, [sp, #LAST]
	cmp r5, r0
	ADD_STATE .Lwords
	bne .Lstep_\@

	ldr.w r1, [sp, #BLOCK]
	STORE_BYTES r1, \offset, .Lwords
LEAVE \name
.endm

#if HBS_LMS_TREES & HBS_SHA2_N24
	CHAIN hbs_lms_chain_n24, HBS_LMS_CHAIN_VALUE, 24, 0
#endif
#if HBS_LMS_TREES & HBS_SHA2_N32
	CHAIN hbs_lms_chain_n32, HBS_LMS_CHAIN_VALUE, 32, 0
#endif
#if (HBS_SLH_DSA_SUITES) & HBS_SHA2_N16
	CHAIN hbs_slh_dsa_chain_n16, HBS_SLH_DSA_CHAIN_VALUE, 16, 64
#endif
#if (HBS_SLH_DSA_SUITES) & HBS_SHA2_N24
	CHAIN hbs_slh_dsa_chain_n24, HBS_SLH_DSA_CHAIN_VALUE, 24, 64
#endif
#if (HBS_SLH_DSA_SUITES) & HBS_SHA2_N32
	CHAIN hbs_slh_dsa_chain_n32, HBS_SLH_DSA_CHAIN_VALUE, 32, 64
#endif

#undef PARTIAL
#undef COUNTER
#undef EARLY
#undef FRAME
#undef START
#undef BLOCK
#undef LAST
