/*
 * The chains and tree nodes of XMSS with SHA-256 and n = 32, in Thumb-2. kernels.h declares them.
 *
 *   PRF = SHA-256(3 | seed | address)       its first block is the stored midstate
 *   F   = SHA-256(0 | key | value)          the prefix 0 or 1 fills eight words, so eight rounds
 *   H   = SHA-256(1 | key | left | right)   are constant
 *
 * PRF and F both end in a block of eight words and the same padding. In PRF, the first six of
 * those words stay the same for a whole chain or node.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

#define PRF_ROUNDS (LOCALS + 0)   /* V after six rounds of PRF */
#define PRF_WORDS  (LOCALS + 32)  /* PRF's W[16] to W[23], as far as six words decide them */
#define LEFT       (LOCALS + 64)  /* the value, or the left node */
#define RIGHT      (LOCALS + 96)
#define MIDSTATE   (LOCALS + 128) /* of F or H */
#define RETURN     (LOCALS + 160) /* of a subroutine; they share their caller's frame */
#define FRAME      (LOCALS + 164)

/* The arguments: four as pushed, and two that were on the stack already. */
#define SEEDED      (FRAME + 0)
#define OUT         (FRAME + 8)
#define POSITION    (FRAME + 12)
#define LEFT_BYTES  (FRAME + 16 + SAVED)
#define RIGHT_BYTES (LEFT_BYTES + 4)

/* The padding (FIPS 180-4, 5.1.1). PRF and F hash three strings of 256 bits, and H four. */
#define END_BIT  0x80000000
#define LENGTH   (3*256)
#define H_LENGTH (4*256)

/* to += sigma0(x) for a constant x, a byte at a time. */
.macro ADD_CONSTANT_SIGMA0 to, x
	.set .Lsum, SIGMA0(\x)
	.irp mask, 0xff, 0xff00, 0xff0000, 0xff000000
	.if .Lsum & \mask
	add \to, \to, #.Lsum & \mask
	.endif
	.endr
.endm

/* Combine V with the eight words at `offset` in the frame, by `op`. */
.macro WITH_FRAME op, offset
	FRAME_WORDS ldr, \offset, r0, r1, r2, r3, r4, r5
	\op V0, r0
	\op V1, r1
	\op V2, r2
	\op V3, r3
	\op V4, r4
	\op V5, r5
	FRAME_WORDS ldr, (\offset + 24), r0, r1
	\op V6, r0
	\op V7, r1
.endm

/* Write the padding to W[first] to W[15]. Uses r2 and r3. */
.macro PAD first, length
	mov r2, #END_BIT
	mov r3, #0
	str.w r2, [sp, #W(\first)]
	.set .Lword, \first + 1
	.rept 14 - \first
	str r3, [sp, #W(.Lword)]
	.set .Lword, .Lword + 1
	.endr
	mov r2, #\length
	str.w r2, [sp, #W(15)]
.endm

/* From W[0] to W[7] of a padded block in V, to W[16] to W[23]. The last lacks sigma1(W[21]). */
.macro PADDED_WORDS
	ADD_SIGMA0 V0, V0, V1
	ADD_SIGMA0 V1, V1, V2
	add V1, V1, #SIGMA1(LENGTH)
	ADD_SIGMA0 V2, V2, V3
	ADD_SIGMA1 V2, V2, V0
	ADD_SIGMA0 V3, V3, V4
	ADD_SIGMA1 V3, V3, V1
	ADD_SIGMA0 V4, V4, V5
	ADD_SIGMA1 V4, V4, V2
	ADD_SIGMA0 V5, V5, V6
	ADD_SIGMA1 V5, V5, V3
	ADD_SIGMA0 V6, V6, V7
	ADD_SIGMA1 V6, V6, V4
	add V6, V6, #LENGTH
	ADD_CONSTANT_SIGMA0 V7, END_BIT
	add.w V7, V7, V0
.endm

/*
 * Store V as W[t] to W[t+7] and finish the schedule, where the eight words before them are the
 * constants `first`, six zeros and `last`. That takes most terms out of the next eight words.
 */
.macro SPARSE_SCHEDULE t, first, last
	STORE_V W(\t)
	ADD_SIGMA1 r3, V1, V6
	.if \first
	add r3, r3, #\first
	.endif
	ADD_SIGMA1 V1, V2, V7
	ADD_SIGMA1 V2, V3, r3
	ADD_SIGMA1 V3, V4, V1
	ADD_SIGMA1 V4, V5, V2
	ADD_SIGMA1 V5, V6, V3
	ADD_SIGMA1 V6, V7, V4
	ADD_SIGMA1 V7, r3, V5
	ADD_SIGMA0 V7, V7, V0
	.if \last
	ADD_CONSTANT_SIGMA0 V6, \last
	add V7, V7, #\last
	.endif
	FRAME_WORDS str, W(\t + 8), r3, V1, V2, V3, V4, V5, V6
	SCHEDULE (\t + 16)
.endm

/* MIDSTATE = the first block of F (`domain` 0) or H (1), with the key from PRF. */
.macro KEY_BLOCK domain
	mov r1, #0
	bl hbs_xmss_prf
	ADDRESS r2, after_prefix
	SPARSE_SCHEDULE 8, 0, \domain
	ldm r2, V
	.if \domain
	add V0, V0, #\domain
	add V4, V4, #\domain
	.endif
	ROUNDS 8
	ADDRESS r4, hbs_sha256_iv
	ADD_STATE
	STORE_V MIDSTATE
.endm

/* V = MIDSTATE after the block in W. */
.macro FINISH_BLOCK
	LOAD_V MIDSTATE
	ROUNDS 0
	WITH_FRAME add, MIDSTATE
.endm

/* Apply mask number `mask` to the eight words at `offset`. */
.macro MASK offset, mask
	mov r1, #\mask
	bl hbs_xmss_prf
	WITH_FRAME eor, \offset
	STORE_V \offset
.endm

.macro ENTER_XMSS name
ENTER \name, 4, FRAME
	bl hbs_xmss_prepare_prf
.endm

/* Write V to OUT, and return. */
.macro LEAVE_XMSS name
	ldr.w r0, [sp, #OUT]
	STORE_BYTES r0
LEAVE \name
.endm

/* V after F's prefix. H's ends in a 1, which only adds 1 to a and e. */
	SECTION hbs_xmss_after_prefix
	.balign 16
after_prefix:
	AFTER_EIGHT_ZERO_WORDS HBS_SHA256_IV

/* Fill PRF_ROUNDS and PRF_WORDS from the six words at r1. */
SUBROUTINE hbs_xmss_prepare_prf, RETURN
	ldm r1, {V0-V5}
	mov V6, #0
	mov V7, #0
	STORE_V W(0)
	PADDED_WORDS
	STORE_V PRF_WORDS
	ldr.w r0, [sp, #SEEDED]
	ldm r0, V
	FIRST_ROUNDS
	STORE_V PRF_ROUNDS
END_SUBROUTINE hbs_xmss_prepare_prf, RETURN

/* V = PRF of the address that ends with POSITION and r1, which is 0, 1 or 2. */
SUBROUTINE hbs_xmss_prf, RETURN
	LOAD_V PRF_WORDS
	ldr r4, [sp, #POSITION]
	str r1, [sp, #W(7)]
	str.w r4, [sp, #W(6)]
	PAD 8, LENGTH
	ADD_SIGMA0 V5, V5, r4
	add V6, r4
	add V7, r1
	add V6, V6, r1, lsl #32 - 7 /* for so small an r1, these two are sigma0(r1) */
	add V6, V6, r1, lsl #32 - 18
	ADD_SIGMA1 V7, V7, V5
	SPARSE_SCHEDULE 16, END_BIT, LENGTH
	LOAD_V PRF_ROUNDS
	ROUNDS 6
	ldr.w r4, [sp, #SEEDED]
	ADD_STATE
END_SUBROUTINE hbs_xmss_prf, RETURN

/* V = MIDSTATE after the sixteen words in W. */
SUBROUTINE hbs_xmss_any_block, RETURN
	LOAD_V W(8)
	ldr.w V0, [sp, #W(0)]
	SCHEDULE 16
	FINISH_BLOCK
END_SUBROUTINE hbs_xmss_any_block, RETURN

ENTER_XMSS hbs_xmss_chain_n32
	ldr r0, [sp, #OUT]
	LOAD_BYTES r0
.Lstep:
	STORE_V LEFT
	MASK LEFT, 1
	KEY_BLOCK 0
	LOAD_V LEFT
	STORE_V W(0)
	PAD 8, LENGTH
	PADDED_WORDS
	ADD_SIGMA1 V7, V7, V5
	SPARSE_SCHEDULE 16, END_BIT, LENGTH
	FINISH_BLOCK
	ldr r0, [sp, #POSITION]
	adds r0, #1
	str r0, [sp, #POSITION]
	cmp r0, #HBS_XMSS_W - 1
	blo .Lstep
LEAVE_XMSS hbs_xmss_chain_n32

ENTER_XMSS hbs_xmss_parent_n32
	ldr r0, [sp, #LEFT_BYTES]
	LOAD_BYTES r0
	STORE_V LEFT
	MASK LEFT, 1
	ldr.w r0, [sp, #RIGHT_BYTES]
	LOAD_BYTES r0
	STORE_V RIGHT
	MASK RIGHT, 2
	KEY_BLOCK 1
	LOAD_V LEFT
	STORE_V W(0)
	LOAD_V RIGHT
	STORE_V W(8)
	bl hbs_xmss_any_block
	STORE_V MIDSTATE
	PAD 0, H_LENGTH
	bl hbs_xmss_any_block
LEAVE_XMSS hbs_xmss_parent_n32
