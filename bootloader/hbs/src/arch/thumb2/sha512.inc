/*
 * SHA-512's compression function (FIPS 180-4, 6.4.2) in Thumb-2.
 *
 * A pass is sixteen rounds, and then the sixteen words for the next pass. Only a and e stay in
 * registers. The other variables stay in their places on the stack, and their roles move.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "../../sha512_constants.h"

/* Pairs of registers, with the lower word first. Additions to SUM are 16-bit instructions. */
#define TERM   r0, r1
#define FIRST  r2, r3
#define SUM    r4, r5
#define SECOND r6, r7
#define PAIR_A r8, r9
#define PAIR_E r10, r11

#define NEXT_K r12
#define NEXT_W lr

/* Variable `v` (0 for a, 7 for h) in round `t`; the words of this pass and of the next; `state`. */
#define VARIABLE(v, t) (32 * ((v) / 4) + 8 * (((v) + 4 - (t)) % 4))
#define WORDS          64
#define FRAME          (WORDS + 8 * 32)
#define STATE          FRAME

.macro MOVE_PAIR op, low, high, base, offset
	\op \low, [\base, #\offset]
	\op \high, [\base, #\offset + 4]
.endm

.macro ON_PAIRS op, to_low, to_high, x_low, x_high, y_low, y_high
	\op \to_low, \x_low, \y_low
	\op \to_high, \x_high, \y_high
.endm

.macro ADD_PAIRS to_low, to_high, x_low, x_high, y_low, y_high
	adds \to_low, \x_low, \y_low
	adcs \to_high, \x_high, \y_high
.endm

/* to = from ^ the word of the pair `own`, `other` that a rotation by `bits` brings to `own`. */
.macro XOR_ROTATED to, from, own, other, bits
	.if \bits < 32
	eor \to, \from, \own, ror #\bits
	.else
	eor \to, \from, \other, ror #\bits - 32
	.endif
.endm

/*
 * TERM = one of the four functions of 4.1.3. They rotate the pair by `first` and `second`, and
 * rotate or shift it by `third`.
 *
 * Rotating a pair is rotating each word alone, and then swapping the bits that wrapped round. That
 * swap is an XOR of the same value into both words, so it is worked out once, in r0.
 */
.macro SIGMA low, high, first, second, third, rotates
	eor r1, \low, \high
	lsl r0, r1, #32 - \first % 32
	eor r0, r0, r1, lsl #32 - \second % 32
	.if \rotates
	eor r0, r0, r1, lsl #32 - \third % 32
	.endif
	XOR_ROTATED r1, r0, \high, \low, \first
	XOR_ROTATED r0, r0, \low, \high, \first
	XOR_ROTATED r1, r1, \high, \low, \second
	XOR_ROTATED r0, r0, \low, \high, \second
	.if \rotates
	XOR_ROTATED r1, r1, \high, \low, \third
	XOR_ROTATED r0, r0, \low, \high, \third
	.else
	eor r1, r1, \high, lsr #\third
	eor r0, r0, \low, lsr #\third
	eor r0, r0, \high, lsl #32 - \third
	.endif
.endm

/* Round t of four. */
.macro ROUND_512 t
	MOVE_PAIR ldr, TERM, NEXT_K, (8 * \t)
	MOVE_PAIR ldr, FIRST, sp, VARIABLE(5, \t)
	MOVE_PAIR ldr, SECOND, sp, VARIABLE(6, \t)
	MOVE_PAIR ldr, SUM, sp, VARIABLE(7, \t)
	MOVE_PAIR str, PAIR_E, sp, VARIABLE(4, \t)
	ADD_PAIRS SUM, SUM, TERM
	ON_PAIRS eors, FIRST, FIRST, SECOND
	ON_PAIRS and, FIRST, FIRST, PAIR_E
	ON_PAIRS eors, FIRST, FIRST, SECOND
	ADD_PAIRS SUM, SUM, FIRST
	SIGMA PAIR_E, 14, 18, 41, 1
	ADD_PAIRS SUM, SUM, TERM

	MOVE_PAIR ldr, TERM, NEXT_W, (8 * \t)
	MOVE_PAIR ldr, FIRST, sp, VARIABLE(1, \t)
	MOVE_PAIR ldr, SECOND, sp, VARIABLE(2, \t)
	MOVE_PAIR ldr, PAIR_E, sp, VARIABLE(3, \t)
	MOVE_PAIR str, PAIR_A, sp, VARIABLE(0, \t)
	ADD_PAIRS SUM, SUM, TERM
	ADD_PAIRS PAIR_E, PAIR_E, SUM
	ON_PAIRS eors, SECOND, SECOND, FIRST
	ON_PAIRS eor, TERM, PAIR_A, FIRST
	ON_PAIRS ands, SECOND, SECOND, TERM
	ON_PAIRS eors, SECOND, SECOND, FIRST
	ADD_PAIRS SUM, SUM, SECOND
	SIGMA PAIR_A, 28, 34, 39, 1
	ADD_PAIRS PAIR_A, SUM, TERM
.endm

/* The word sixteen after word t. It goes after the others, and also where the rounds will look. */
.macro WORD_512 t
	MOVE_PAIR ldr, SUM, NEXT_W, (8 * \t)
	MOVE_PAIR ldr, FIRST, NEXT_W, (8 * (\t + 1))
	MOVE_PAIR ldr, TERM, NEXT_W, (8 * (\t + 9))
	MOVE_PAIR ldr, SECOND, NEXT_W, (8 * (\t + 14))
	ADD_PAIRS SUM, SUM, TERM
	SIGMA FIRST, 1, 8, 7, 0
	ADD_PAIRS SUM, SUM, TERM
	SIGMA SECOND, 19, 61, 6, 0
	ADD_PAIRS SUM, SUM, TERM
	MOVE_PAIR str, SUM, NEXT_W, (8 * (\t + 16))
	MOVE_PAIR str, SUM, NEXT_W, (8 * \t)
.endm

/* Run `action` on each of the sixteen words, `unrolled` at a time. */
.macro FOR_SIXTEEN action, unrolled, moves_k
	add NEXT_W, sp, #WORDS
.Lsixteen_\@:
	.set .Lt, 0
	.rept \unrolled
	\action .Lt
	.set .Lt, .Lt + 1
	.endr
	.if \moves_k
	add NEXT_K, NEXT_K, #8 * \unrolled
	.endif
	add NEXT_W, NEXT_W, #8 * \unrolled
	add r0, sp, #WORDS + 8 * 16
	cmp r0, NEXT_W
	bne.w .Lsixteen_\@
.endm

/* void hbs_sha512_compress(uint64_t state[8], const uint8_t block[128]) */
ENTER hbs_sha512_compress, 1, FRAME
	add r6, sp, #WORDS
	add r7, sp, #WORDS + 8 * 16
.Lload_512:
	ldr r3, [r1]
	ldr r2, [r1, #4]
	ldr r5, [r1, #8]
	ldr r4, [r1, #12]
	adds r1, #16
	.irp word, r2, r3, r4, r5
	rev \word, \word
	.endr
	stm r6!, {r2-r5}
	cmp r6, r7
	bne .Lload_512

	mov NEXT_W, sp
	ldm r0!, {r2-r9}
	stm NEXT_W!, {r2-r9}
	ldm r0, {r2-r9}
	stm NEXT_W, {r2-r9}
	MOVE_PAIR ldr, PAIR_A, sp, VARIABLE(0, 0)
	MOVE_PAIR ldr, PAIR_E, sp, VARIABLE(4, 0)
	ADDRESS NEXT_K, hbs_sha512_k
.Lpass_512:
	FOR_SIXTEEN ROUND_512, 4, 1
	ADDRESS r0, hbs_sha512_k + 8 * 80
	cmp.w r0, NEXT_K
	beq.w .Lrounds_done_512
	FOR_SIXTEEN WORD_512, 2, 0
	b.w .Lpass_512

.Lrounds_done_512:
	ldr r0, [sp, #STATE]
	mov r1, sp
	MOVE_PAIR str, PAIR_A, sp, VARIABLE(0, 0)
	MOVE_PAIR str, PAIR_E, sp, VARIABLE(4, 0)
	.rept 4
	ldm r1!, {r8-r11}
	ldm r0, {r4-r7}
	ADD_PAIRS SUM, SUM, PAIR_A
	ADD_PAIRS SECOND, SECOND, PAIR_E
	stm.w r0!, {r4-r7}
	.endr
LEAVE hbs_sha512_compress

TABLE hbs_sha512_k, .quad, HBS_SHA512_K

#undef WORDS
#undef FRAME
#undef STATE
