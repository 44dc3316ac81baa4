/*
 * SHA-256's compression function (FIPS 180-4, 6.2.2) for RV32I, with Zbb, Zbkb and Zknh where the
 * compiler's -march names them.
 *
 * The eight variables and sixteen words of the schedule stay in registers, which takes every one
 * but gp and tp. The loop is sixteen rounds, and then the sixteen words for the next pass.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "../function.inc"

/* The busiest values are in x8 to x15, which compressed instructions can name. */
#define TERM      a5
#define SPARE     a4 /* free between pairs of rounds */
#define B_XOR_C   a3
#define POINTER   a2 /* to the block, and then to the pass's constants */
#define VARIABLES s0, s1, a0, a1, a6, a7, t0, t1
#define LOW_W     s2, s3, s4, s5, s6, s7, s8, s9
#define HIGH_W    s10, s11, t2, t3, t4, t5, t6, ra

/* The frame. */
#define PRESERVED ra, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11
#define STATE     (4 * 13)
#define BLOCKS    (4 * 14)
#define COUNT     (4 * 15)
#define FRAME     (4 * 16)

/* Load or store `registers`, from `base` up. */
.macro WORDS op, base, registers:vararg
	.set .Lword, 0
	.irp r, \registers
	\op \r, 4 * .Lword(\base)
	.set .Lword, .Lword + 1
	.endr
.endm

/* TERM ^= x, shifted or rotated by `op`. */
.macro MIX op, x, bits, spare
	\op \spare, \x, \bits
	xor TERM, TERM, \spare
.endm

/*
 * sum += one of the four functions of 4.1.2, which Zknh calls `name`. They rotate x by `first` and
 * `second`, and rotate or shift it by `third`.
 */
.macro ADD_SIGMA sum, x, spare, name, first, second, third, rotates
#if defined(__riscv_zknh)
	\name TERM, \x
#elif HBS_RV32_ROTATES
	.if \rotates
	rori TERM, \x, \third
	.else
	srli TERM, \x, \third
	.endif
	MIX rori, \x, \first, \spare
	MIX rori, \x, \second, \spare
#else
	srli TERM, \x, \third
	.if \rotates
	MIX slli, \x, (32 - \third), \spare
	.endif
	.irp bits, \first, \second
	MIX srli, \x, \bits, \spare
	MIX slli, \x, (32 - \bits), \spare
	.endr
#endif
	add \sum, \sum, TERM
.endm

/* Round t of the pass. `bc` is b ^ c, the last round's `ab`. */
.macro ROUND t, w, a, b, c, d, e, f, g, h, ab, bc
	lw TERM, 4 * \t(POINTER)
	add \h, \h, \w
	add \h, \h, TERM
	ADD_SIGMA \h, \e, \ab, sha256sum1, 6, 11, 25, 1
	xor TERM, \f, \g
	and TERM, TERM, \e
	xor TERM, TERM, \g
	add \h, \h, TERM
	add \d, \d, \h
	ADD_SIGMA \h, \a, \ab, sha256sum0, 2, 13, 22, 1
	xor \ab, \a, \b
	and \bc, \bc, \ab
	xor \bc, \bc, \b
	add \h, \h, \bc
.endm

.macro EIGHT_ROUNDS t, w0, w1, w2, w3, w4, w5, w6, w7, a, b, c, d, e, f, g, h
	ROUND (\t + 0), \w0, \a, \b, \c, \d, \e, \f, \g, \h, SPARE, B_XOR_C
	ROUND (\t + 1), \w1, \h, \a, \b, \c, \d, \e, \f, \g, B_XOR_C, SPARE
	ROUND (\t + 2), \w2, \g, \h, \a, \b, \c, \d, \e, \f, SPARE, B_XOR_C
	ROUND (\t + 3), \w3, \f, \g, \h, \a, \b, \c, \d, \e, B_XOR_C, SPARE
	ROUND (\t + 4), \w4, \e, \f, \g, \h, \a, \b, \c, \d, SPARE, B_XOR_C
	ROUND (\t + 5), \w5, \d, \e, \f, \g, \h, \a, \b, \c, B_XOR_C, SPARE
	ROUND (\t + 6), \w6, \c, \d, \e, \f, \g, \h, \a, \b, SPARE, B_XOR_C
	ROUND (\t + 7), \w7, \b, \c, \d, \e, \f, \g, \h, \a, B_XOR_C, SPARE
.endm

/* `w` goes from W[t-16] to W[t]. The others are W[t-15], W[t-7] and W[t-2]. */
.macro NEXT_WORD w, w15, w7, w2
	ADD_SIGMA \w, \w15, SPARE, sha256sig0, 7, 18, 3, 0
	ADD_SIGMA \w, \w2, SPARE, sha256sig1, 17, 19, 10, 0
	add \w, \w, \w7
.endm

/* Replace the first eight of sixteen words. */
.macro EIGHT_WORDS w0, w1, w2, w3, w4, w5, w6, w7, x0, x1, x2, x3, x4, x5, x6, x7
	NEXT_WORD \w0, \w1, \x1, \x6
	NEXT_WORD \w1, \w2, \x2, \x7
	NEXT_WORD \w2, \w3, \x3, \w0
	NEXT_WORD \w3, \w4, \x4, \w1
	NEXT_WORD \w4, \w5, \x5, \w2
	NEXT_WORD \w5, \w6, \x6, \w3
	NEXT_WORD \w6, \w7, \x7, \w4
	NEXT_WORD \w7, \x0, \w0, \w5
.endm

/* W[0] to W[15]. Without rev8, swapping a word's bytes costs as much as loading them singly. */
.macro LOAD_BLOCK
#if HBS_RV32_ROTATES
	andi TERM, POINTER, 3
	bnez TERM, .Lunaligned
	WORDS lw, POINTER, LOW_W, HIGH_W
	.irp w, LOW_W, HIGH_W
	rev8 \w, \w
	.endr
	j .Lloaded
.Lunaligned:
#endif
	.set .Lbyte, 0
	.irp w, LOW_W, HIGH_W
	lbu \w, .Lbyte(POINTER)
	.irp i, 1, 2, 3
	lbu TERM, .Lbyte + \i(POINTER)
	slli \w, \w, 8
	add \w, \w, TERM
	.endr
	.set .Lbyte, .Lbyte + 4
	.endr
.Lloaded:
.endm

.macro SET_B_XOR_C a, b, c, others:vararg
	xor B_XOR_C, \b, \c
.endm

/* void hbs_sha256_blocks(uint32_t state[8], const uint8_t *blocks, size_t count) */
	SECTION hbs_sha256_blocks
FUNCTION hbs_sha256_blocks
	addi sp, sp, -FRAME
	FRAME_GREW FRAME
	WORDS sw, sp, PRESERVED, a0, a1, a2
	SAVED_AT 0, PRESERVED
	mv POINTER, a0
	WORDS lw, POINTER, VARIABLES
.Lblock:
	lw POINTER, BLOCKS(sp)
	LOAD_BLOCK
	addi POINTER, POINTER, 64
	sw POINTER, BLOCKS(sp)
	lla POINTER, hbs_sha256_k
	SET_B_XOR_C VARIABLES
.Lpass:
	EIGHT_ROUNDS 0, LOW_W, VARIABLES
	EIGHT_ROUNDS 8, HIGH_W, VARIABLES
	lla TERM, hbs_sha256_k + 4 * 48
	beq POINTER, TERM, .Lrounds_done
	addi POINTER, POINTER, 4 * 16
	EIGHT_WORDS LOW_W, HIGH_W
	EIGHT_WORDS HIGH_W, LOW_W
	j .Lpass
.Lrounds_done:
	lw POINTER, STATE(sp)
	.set .Lword, 0
	.irp v, VARIABLES
	lw TERM, 4 * .Lword(POINTER)
	add \v, \v, TERM
	.set .Lword, .Lword + 1
	.endr
	WORDS sw, POINTER, VARIABLES
	lw TERM, COUNT(sp)
	addi TERM, TERM, -1
	beqz TERM, .Ldone
	sw TERM, COUNT(sp)
	j .Lblock
.Ldone:
	WORDS lw, sp, PRESERVED
	.irp restored, PRESERVED
	.cfi_restore \restored
	.endr
	addi sp, sp, FRAME
	FRAME_GREW -FRAME
	ret
END hbs_sha256_blocks

TABLE hbs_sha256_k, .word, HBS_SHA256_K
