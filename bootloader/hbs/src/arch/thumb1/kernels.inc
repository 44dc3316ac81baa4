/*
 * SHA-256's compression function (FIPS 180-4, 6.2.2) in the 16-bit instructions of Cortex-M0, M0+
 * and M23. It makes no unaligned access, so it also serves a larger Cortex-M that traps those.
 *
 * Only r0 to r7 can compute, and a rotation takes its amount from a register. So a block takes
 * four passes over the 64 words on the stack, and each pass has those eight registers to itself.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
	.syntax unified
	.thumb

#include "../function.inc"

/* The frame: the words, then the arguments as pushed. */
#define WORDS_SIZE (4 * 64)
#define STATE      (WORDS_SIZE + 0)
#define BLOCKS     (WORDS_SIZE + 4)
#define COUNT      (WORDS_SIZE + 8)

/* Every pass walks through the words with this. */
#define WORD r7

/* W[0] to W[15], from the block at r1. Moves r1 past it. */
.macro LOAD_BLOCK
	mov WORD, sp
	add r6, sp, #4 * 16
	lsls r0, r1, #30
	beq .Laligned
.Lunaligned:
	ldrb r0, [r1]
	.irp i, 1, 2, 3
	ldrb r2, [r1, #\i]
	lsls r0, r0, #8
	orrs r0, r2
	.endr
	adds r1, #4
	stm WORD!, {r0}
	cmp WORD, r6
	bne .Lunaligned
	b .Lloaded
.Laligned:
	ldm r1!, {r2-r5}
	.irp w, r2, r3, r4, r5
	rev \w, \w
	.endr
	stm WORD!, {r2-r5}
	cmp WORD, r6
	bne .Laligned
.Lloaded:
.endm

/* to = sigma(r0), which is rotated by the amount in `first` and then further by that in `more`. */
.macro SMALL_SIGMA to, shift, first, more
	lsrs \to, r0, #\shift
	rors r0, \first
	eors \to, r0
	rors r0, \more
	eors \to, r0
.endm

/* W[16] to W[63]. Six at a time is the most that a conditional branch can span. */
.macro SCHEDULE
	movs r3, #7
	movs r4, #18 - 7
	movs r5, #17
	movs r6, #19 - 17
	add r0, sp, #4 * (64 - 16)
	mov r12, r0
	mov WORD, sp
.Lschedule:
	.irp t, 16, 17, 18, 19, 20, 21
	ldr r0, [WORD, #4 * (\t - 15)]
	SMALL_SIGMA r2, 3, r3, r4
	ldr r0, [WORD, #4 * (\t - 2)]
	SMALL_SIGMA r1, 10, r5, r6
	adds r2, r1
	ldr r0, [WORD, #4 * (\t - 16)]
	ldr r1, [WORD, #4 * (\t - 7)]
	adds r2, r0
	adds r2, r1
	str r2, [WORD, #4 * \t]
	.endr
	adds WORD, #4 * 6
	cmp WORD, r12
	bne .Lschedule
.endm

/* Add K[t] to each W[t], since the rounds have no register for a second pointer. */
.macro ADD_CONSTANTS
	ldr r6, =hbs_sha256_k
	add r0, sp, #WORDS_SIZE
	mov r12, r0
	mov WORD, sp
.Lconstants:
	.rept 2
	ldm WORD!, {r0-r3}
	ldm r6!, {r4, r5}
	adds r0, r4
	adds r1, r5
	ldm r6!, {r4, r5}
	adds r2, r4
	adds r3, r5
	subs WORD, #16
	stm WORD!, {r0-r3}
	.endr
	cmp WORD, r12
	bne .Lconstants
.endm

/* The rounds keep a and e in low registers. The other six variables take turns in high ones. */
#define A   r0
#define E   r1
#define SUM r2

/*
 * x = ror(ror(ror(x, first) ^ x, second) ^ x, third), which is Sigma0 for 9, 11 and 2, and Sigma1
 * for 13, 14 and 11. Both rotate by 11, which is in `eleven`.
 */
.macro BIG_SIGMA x, eleven, first, second, third
	movs r3, \x
	ROTATE \x, \eleven, \first
	eors \x, r3
	ROTATE \x, \eleven, \second
	eors \x, r3
	ROTATE \x, \eleven, \third
.endm

.macro ROTATE x, eleven, bits
	.if \bits == 11
	rors \x, \eleven
	.else
	movs r4, #\bits
	rors \x, r4
	.endif
.endm

/* a and e move into the registers of d and h. `bc` goes from b ^ c to 11, and `ab` the other way. */
.macro ROUND b, c, d, f, g, h, ab, bc
	ldm WORD!, {SUM}
	add SUM, \h
	mov \h, E
	mov r3, \f
	mov r4, \g
	eors r3, r4
	ands r3, E
	eors r3, r4
	adds SUM, r3
	BIG_SIGMA E, \ab, 13, 14, 11
	adds SUM, E
	mov E, \d
	adds E, SUM

	mov \d, A
	mov r4, \b
	movs \ab, A
	eors \ab, r4
	ands \bc, \ab
	eors \bc, r4
	adds SUM, \bc
	movs \bc, #11
	BIG_SIGMA A, \bc, 9, 11, 2
	adds A, SUM
.endm

/* Load four words of the state into one low register and three high ones. */
.macro LOAD_FOUR low, second, third, fourth
	ldm WORD!, {\low, r2-r4}
	mov \second, r2
	mov \third, r3
	mov \fourth, r4
.endm

/* Add four variables to the state, which is read at r6 and written at r7. */
.macro ADD_FOUR first, second, third, fourth
	ldm r6!, {r2-r5}
	adds r2, \first
	add r3, \second
	add r4, \third
	add r5, \fourth
	stm r7!, {r2-r5}
.endm

/* The registers are back in their roles after six rounds, so the loop ends in its eleventh pass. */
.macro ROUNDS
	ldr WORD, [sp, #STATE]
	LOAD_FOUR A, r8, r9, r10
	eors r2, r3
	movs r6, r2
	movs r5, #11
	LOAD_FOUR E, r11, r12, lr
	mov WORD, sp
.Lrounds:
	ROUND r8, r9, r10, r11, r12, lr, r5, r6
	ROUND r10, r8, r9, lr, r11, r12, r6, r5
	ROUND r9, r10, r8, r12, lr, r11, r5, r6
	ROUND r8, r9, r10, r11, r12, lr, r6, r5
	add r3, sp, #WORDS_SIZE
	cmp WORD, r3
	beq .Lrounds_done
	ROUND r10, r8, r9, lr, r11, r12, r5, r6
	ROUND r9, r10, r8, r12, lr, r11, r6, r5
	b .Lrounds
.Lrounds_done:
	ldr r6, [sp, #STATE]
	movs r7, r6
	ADD_FOUR A, r10, r8, r9
	ADD_FOUR E, lr, r11, r12
.endm

/* void hbs_sha256_blocks(uint32_t state[8], const uint8_t *blocks, size_t count) */
	SECTION hbs_sha256_blocks
FUNCTION hbs_sha256_blocks
	push {r4-r7, lr}
	FRAME_GREW (4 * 5)
	SAVED_AT 0, r4, r5, r6, r7, lr
	mov r4, r8
	mov r5, r9
	mov r6, r10
	mov r7, r11
	push {r0-r2, r4-r7}
	FRAME_GREW (4 * 7)
	SAVED_AT (4 * 3), r8, r9, r10, r11
	sub sp, #WORDS_SIZE
	FRAME_GREW WORDS_SIZE
.Lblock:
	ldr r1, [sp, #BLOCKS]
	LOAD_BLOCK
	str r1, [sp, #BLOCKS]
	SCHEDULE
	ADD_CONSTANTS
	ROUNDS
	ldr r0, [sp, #COUNT]
	subs r0, #1
	str r0, [sp, #COUNT]
	beq .Ldone
	b .Lblock
.Ldone:
	add r0, sp, #COUNT + 4
	ldm r0!, {r4-r7}
	mov r8, r4
	mov r9, r5
	mov r10, r6
	mov r11, r7
	.irp restored, r8, r9, r10, r11
	.cfi_restore \restored
	.endr
	add sp, #.Lcfa - 4 * 5
	.cfi_def_cfa_offset 4 * 5
	pop {r4-r7, pc}
	.ltorg
END hbs_sha256_blocks

TABLE hbs_sha256_k, .word, HBS_SHA256_K
