/*
 * Whole Winternitz chains of LMS with SHAKE256, in the frame of keccak.inc.
 *
 * A step hashes one block: two lanes that stay the same, a third that ends with the step counter
 * and the first byte of the value, the rest of the value, and padding. The value stays interleaved
 * from step to step. Moving a lane by a byte moves each of its words by four bits.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#if HBS_LMS_CHAIN_VALUE != 3 * 8 - 1
#error "The value must start in the last byte of the third lane"
#endif

#define PREFIX      FRAME /* the first two lanes, interleaved */
#define CHAIN_FRAME (PREFIX + 16)

/* The arguments, as pushed. */
#define BLOCK (CHAIN_FRAME + 0)
#define STEPS (CHAIN_FRAME + 4)

/* The padding is 0x1f after the message, and 0x80 in the last byte of lane 16 (FIPS 202, B.2). */
#define EVEN_BITS(byte) (((byte) & 1) | (((byte) >> 1) & 2) | (((byte) >> 2) & 4) | (((byte) >> 3) & 8))
#define AS_LAST_BYTE(byte, word) (EVEN_BITS((byte) >> ((word) % 2)) << 28)
#define LAST_LANE 16

/* Between steps, the value's words are in r4 and up. This runs `op` with word `index` of them. */
.macro WITH_VALUE index, op, operands:vararg
	.set .Lindex, 0
	.irp v, r4, r5, r6, r7, r8, r9, r10, r11
	.if .Lindex == \index
	\op \v, \operands
	.endif
	.set .Lindex, .Lindex + 1
	.endr
.endm

.macro LAST_SEVEN_BYTES v, to
	lsr \to, \v, #4
.endm

.macro APPEND_FIRST_BYTE v, to, from
	orr \to, \from, \v, lsl #28
.endm

/* One word of a step's state. r0 and r1 are the third lane without the value, and r3 is zero. */
.macro STEP_WORD word, owed
	.set .Lvalue, \word - 6
	.if (.Lvalue >= .Lwords) && (\word != 2 * LAST_LANE + 1)
	str.w r3, [sp, #STATE + 4 * \word]
	.else
	.if \word < 4
	ldr.w r2, [sp, #PREFIX + 4 * \word]
	.elseif \word == 4
	APPEND_FIRST_BYTE r4, r2, r0
	.elseif \word == 5
	APPEND_FIRST_BYTE r5, r2, r1
	.elseif .Lvalue < .Lwords - 2
	WITH_VALUE .Lvalue, LAST_SEVEN_BYTES, r2
	WITH_VALUE (.Lvalue + 2), APPEND_FIRST_BYTE, r2, r2
	.elseif .Lvalue < .Lwords
	WITH_VALUE .Lvalue, LAST_SEVEN_BYTES, r2
	orr r2, r2, #AS_LAST_BYTE(0x1f, \word)
	.else
	mov r2, #AS_LAST_BYTE(0x80, \word)
	.endif
	ROTATE_RIGHT r2, r2, \owed
	str.w r2, [sp, #STATE + 4 * \word]
	.endif
.endm

.macro LOAD_ROTATED v, word, owed
	ldr.w \v, [sp, #STATE + 4 * \word]
	ROTATE_RIGHT \v, \v, (32 - \owed)
.endm

.macro OUTPUT_WORD word, owed
	.if \word < .Lwords
	WITH_VALUE \word, LOAD_ROTATED, \word, \owed
	.endif
.endm

/* Interleave the lane at `offset` in the block, which r12 points to. */
.macro READ_LANE offset, even, odd
	ldr r0, [r12, #\offset]
	ldr r1, [r12, #\offset + 4]
	bl hbs_keccak_encode
	mov \even, r0
	mov \odd, r1
.endm

.macro WRITE_LANE offset, even, odd
	mov r0, \even
	mov r1, \odd
	bl hbs_keccak_decode
	str r0, [r12, #\offset]
	str r1, [r12, #\offset + 4]
.endm

.macro FOR_VALUE_LANES action
	\action HBS_LMS_CHAIN_VALUE, r4, r5
	\action (HBS_LMS_CHAIN_VALUE + 8), r6, r7
	\action (HBS_LMS_CHAIN_VALUE + 16), r8, r9
	.if .Lwords == 8
	\action (HBS_LMS_CHAIN_VALUE + 24), r10, r11
	.endif
.endm

/* void name(uint8_t *block, unsigned int steps), for a value of `n` bytes */
.macro SHAKE_CHAIN name, n
	.set .Lwords, \n / 4
ENTER \name, 2, CHAIN_FRAME
	mov r12, r0
	READ_LANE 0, r4, r5
	READ_LANE 8, r6, r7
	FRAME_WORDS str, PREFIX, r4, r5, r6, r7
	FOR_VALUE_LANES READ_LANE
.Lstep_\@:
	ldr r0, [r12, #16]
	ldr r1, [r12, #20]
	add r2, r1, #1 << 16
	str r2, [r12, #20]
	bic r1, r1, #0xff << 24
	bl hbs_keccak_encode
	mov r3, #0
	FOR_EACH_WORD STEP_WORD
	bl hbs_keccak_rounds
	FOR_EACH_WORD OUTPUT_WORD
	ldr r12, [sp, #BLOCK]
	ldr.w r0, [sp, #STEPS]
	subs r0, #1
	str r0, [sp, #STEPS]
	bne .Lstep_\@
	FOR_VALUE_LANES WRITE_LANE
LEAVE \name
.endm

#if HBS_LMS_TREES & HBS_SHAKE256_N24
	SHAKE_CHAIN hbs_lms_shake_chain_n24, 24
#endif
#if HBS_LMS_TREES & HBS_SHAKE256_N32
	SHAKE_CHAIN hbs_lms_shake_chain_n32, 32
#endif

#undef PREFIX
#undef CHAIN_FRAME
#undef BLOCK
#undef STEPS
