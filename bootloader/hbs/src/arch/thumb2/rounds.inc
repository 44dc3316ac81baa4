/*
 * The parts from which every Thumb-2 kernel is built.
 *
 * A block takes two passes: SCHEDULE writes the 64 words of W to the stack, and ROUNDS consumes
 * them. Apart, each pass has all its variables in registers. Each is a loop of eight, so the two
 * together fit the 1 KiB flash cache of an STM32F4; unrolled, they would wait for flash instead.
 *
 * A 32-bit instruction that lies in two words costs a load its overlap with the load before, and
 * boards are reported to stall on three such instructions in a row. So 16-bit instructions come in
 * pairs, or close together, and .w widens one that has no partner. The meter counts the lapses.
 * The long macros start and end on a word.
 *
 * The hbs_compress_begin and _end labels tell the glitch campaign which code is only hashing.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

/* The working variables of ROUNDS, and the window of SCHEDULE. Ascending, so ldm and stm work. */
#define V0 r6
#define V1 r7
#define V2 r8
#define V3 r9
#define V4 r10
#define V5 r11
#define V6 r12
#define V7 lr
#define V  {r6-r12, lr}

/* A kernel's frame starts with one spare word and W. Its own variables follow, from LOCALS. */
#define W(t)   (4 + 4 * (t))
#define LOCALS W(64)

/* Two instructions, because a literal would take a line of the flash data cache. */
.macro ADDRESS to, symbol
	movw \to, #:lower16:\symbol
	movt \to, #:upper16:\symbol
.endm

/* Load or store `registers` from `offset` in the frame. Singly, they beat ldm and stm. */
.macro FRAME_WORDS op, offset, registers:vararg
	.set .Lword, 0
	.irp v, \registers
	\op \v, [sp, #\offset + 4 * .Lword]
	.set .Lword, .Lword + 1
	.endr
.endm

.macro LOAD_V offset
	FRAME_WORDS ldr, (\offset), V0, V1, V2, V3, V4, V5, V6, V7
.endm

.macro STORE_V offset
	FRAME_WORDS str, (\offset), V0, V1, V2, V3, V4, V5, V6, V7
.endm

/* Move `words` of V from or to big-endian bytes, at any alignment. */
.macro LOAD_BYTES base, offset=0, words=8
	.set .Lword, 0
	.irp v, V0, V1, V2, V3, V4, V5, V6, V7
	.if .Lword < \words
	ldr \v, [\base, #\offset + 4 * .Lword]
	.endif
	.set .Lword, .Lword + 1
	.endr
	SWAP_BYTES \words
.endm

.macro STORE_BYTES base, offset=0, words=8
	SWAP_BYTES \words
	.set .Lword, 0
	.irp v, V0, V1, V2, V3, V4, V5, V6, V7
	.if .Lword < \words
	str \v, [\base, #\offset + 4 * .Lword]
	.endif
	.set .Lword, .Lword + 1
	.endr
.endm

.macro SWAP_BYTES words
	.set .Lword, 0
	.irp v, V0, V1, V2, V3, V4, V5, V6, V7
	.if .Lword < \words
	rev \v, \v
	.endif
	.set .Lword, .Lword + 1
	.endr
.endm

/* Add the words at r4 to the first `words` of V (4, 6 or 8). Moves r4. */
.macro ADD_STATE words=8
	.if \words == 4
	ldm.w r4!, {r0-r3}
	.else
	ldm r4!, {r0-r3}
	.endif
	add V0, r0
	add V1, r1
	add V2, r2
	add V3, r3
	.if \words == 6
	ldm r4!, {r0-r1}
	.elseif \words == 8
	ldm r4!, {r0-r3}
	add V6, r2
	add V7, r3
	.endif
	.if \words > 4
	add V4, r0
	add V5, r1
	.endif
.endm

/* FIPS 180-4, 4.1.2. */
.macro SMALL_SIGMA0 to, x
	ror \to, \x, #7
	eor \to, \to, \x, ror #18
	eor \to, \to, \x, lsr #3
.endm

.macro SMALL_SIGMA1 to, x
	ror \to, \x, #17
	eor \to, \to, \x, ror #19
	eor \to, \to, \x, lsr #10
.endm

/* to = from + sigma0(x), and the same for sigma1. They use r0. */
.macro ADD_SIGMA0 to, from, x
	SMALL_SIGMA0 r0, \x
	add.w \to, \from, r0
.endm

.macro ADD_SIGMA1 to, from, x
	SMALL_SIGMA1 r0, \x
	add.w \to, \from, r0
.endm

/*
 * Word i of eight. `w` goes from W[t-16] to W[t]. `w7` goes from W[t-7] to W[t-15], which is
 * where the next word starts. W[t-1] is stored only now, because a store is free after a load.
 * Even and odd words differ only in their order, which pairs up the 16-bit additions.
 */
.macro SCHEDULE_WORD i, w, w7, w2, w1
	.if \i % 2 == 0
	SMALL_SIGMA1 r1, \w2
	add \w, r1
	.endif
	add \w, \w7
	ldr \w7, [r5, #4 * (\i - 13)]
	.if \i < 7
	str.w \w1, [r5, #4 * (\i + 1)]
	.else
	str \w1, [r5, #32]!
	.endif
	SMALL_SIGMA0 r0, \w7
	.if \i % 2 == 1
	SMALL_SIGMA1 r1, \w2
	add \w, r1
	.endif
	add \w, r0
.endm

/*
 * Compute W[first] to W[63], where `first` is a multiple of 8. The stack holds W[first-15] to
 * W[first-2]; V0 is W[first-16], and V1 to V7 are W[first-7] to W[first-1]. r2 and r3 are kept.
 */
.macro SCHEDULE first
	add r5, sp, #W(\first - 2)
	add r4, sp, #W(62)
hbs_compress_begin_\@:
	SCHEDULE_WORD 0, V0, V1, V6, V7
	SCHEDULE_WORD 1, V1, V2, V7, V0
	SCHEDULE_WORD 2, V2, V3, V0, V1
	SCHEDULE_WORD 3, V3, V4, V1, V2
	SCHEDULE_WORD 4, V4, V5, V2, V3
	SCHEDULE_WORD 5, V5, V6, V3, V4
	SCHEDULE_WORD 6, V6, V7, V4, V5
	SCHEDULE_WORD 7, V7, V0, V5, V6
	cmp.w r5, r4
	bne hbs_compress_begin_\@
hbs_compress_end_\@:
	str V7, [sp, #W(63)]
.endm

/* The first half of a round: h += Ch(e, f, g) + Sigma1(e). */
.macro ROUND_E e, f, g, h
	and r0, \e, \f
	add \h, r0
	bic r0, \g, \e
	add \h, r0
	eor r0, \e, \e, ror #5
	eor r0, r0, \e, ror #19
	add \h, \h, r0, ror #6
.endm

/*
 * The second: h += k and d += h, then h += Sigma0(a) + Maj(a, b, c). `bc` is b ^ c, the last
 * round's `ab`.
 */
.macro ROUND_A a, b, d, h, k, ab, bc
	add \h, \k
	add \d, \h
	eor r0, \a, \a, ror #11
	eor r0, r0, \a, ror #20
	add \h, \h, r0, ror #2
	eor \ab, \a, \b
	ands \bc, \ab
	eor \bc, \b
	add \h, \bc
.endm

/*
 * Rounds i and i + 1 of eight. sp and r5 point just before the eight words of W and K, and r4 is
 * b ^ c. Once Ch has used g, both rounds can take their words, in four loads that pipeline.
 */
.macro TWO_ROUNDS i, a, b, c, d, e, f, g, h
	ROUND_E \e, \f, \g, \h
	ldr r0, [sp, #4 * \i + 4]
	ldr r2, [r5, #4 * \i + 4]
	.if \i == 6
	ldr r1, [sp, #32]!
	CFA_IN_ROUNDS 4, 32
	ldr r3, [r5, #32]!
	CFA_IN_ROUNDS -28, 32
	.else
	ldr r1, [sp, #4 * \i + 8]
	ldr r3, [r5, #4 * \i + 8]
	.endif
	add \h, r0
	add \g, r1
	ROUND_A \a, \b, \d, \h, r2, r1, r4
	ROUND_E \d, \e, \f, \g
	ROUND_A \h, \a, \c, \g, r3, r4, r1
.endm

.macro SIX_ROUNDS
	TWO_ROUNDS 0, V0, V1, V2, V3, V4, V5, V6, V7
	TWO_ROUNDS 2, V6, V7, V0, V1, V2, V3, V4, V5
	TWO_ROUNDS 4, V4, V5, V6, V7, V0, V1, V2, V3
.endm

/* Run rounds 0 to 5 on V, for blocks that all start with the same six words. */
.macro FIRST_ROUNDS
	ADDRESS r5, hbs_sha256_k - 4
	eor r4, V1, V2
hbs_compress_begin_\@:
	SIX_ROUNDS
hbs_compress_end_\@:
.endm

/*
 * Run rounds `first` (0, 6 or 8) to 63 on V.
 *
 * There is no register to spare. So sp walks up through W, which is then lost to any interrupt,
 * and the loop ends on K[63], which is greater than any other K[8j + 7].
 */
.macro ROUNDS first
	.if \first == 8
	ADDRESS r5, hbs_sha256_k + 28
	add.w sp, sp, #32
	.else
	ADDRESS r5, hbs_sha256_k - 4
	.endif
	CFA_IN_ROUNDS 4, 0
	.if \first == 6
	eor r4, V3, V4
	b.w .Lround_6_\@
	.else
	eor r4, V1, V2
	.endif
hbs_compress_begin_\@:
	SIX_ROUNDS
.Lround_6_\@:
	TWO_ROUNDS 6, V2, V3, V4, V5, V6, V7, V0, V1
	cmp r3, #.Llast_k_floor
	blo hbs_compress_begin_\@
hbs_compress_end_\@:
	sub.w sp, sp, #4 * 64
	.cfi_def_cfa sp, .Lcfa
.endm
