/*
 * Keccak-f[1600] (FIPS 202) in Thumb-2, and whole chains of LMS with SHAKE256.
 *
 * Lanes are interleaved: the first word of a lane has its even bits, and the second its odd bits,
 * so that rotating a lane is rotating two words. The rounds never rotate a word by itself. Each
 * word owes a rotation to the left, which the instruction that next uses it makes at no cost.
 * What a word owes is the same after every round.
 *
 * The state goes back and forth between two buffers on the stack, where 16-bit instructions reach
 * every word. That keeps the code short enough for flash to keep up.
 *
 * keccak_round.inc defines these macros:
 *
 *   KECCAK_ROUND from, to     one round, which uses every register
 *   CARRIED_WORDS op, buffer  load or store the five words that pass between rounds in registers
 *   FOR_EACH_WORD action      run a macro on the number of each word, and on what the word owes
 *   KECCAK_CONSTANTS          the round constants, interleaved
 *
 * SPDX-License-Identifier: Apache-2.0
 */

#define STATE    0
#define BETWEEN  (STATE + 200)
#define SPILLED  (BETWEEN + 200) /* four words of theta */
#define CONSTANT (SPILLED + 16)  /* the address of the next word of a round constant */
#define RETURN   (CONSTANT + 4)
#define FRAME    (RETURN + 4)

#include "keccak_round.inc"

	SECTION hbs_keccak_constants
	.balign 16
hbs_keccak_constants:
	KECCAK_CONSTANTS
.Lconstants_end:

/* Permute STATE. */
SUBROUTINE hbs_keccak_rounds, RETURN
	ADDRESS r0, hbs_keccak_constants
	CARRIED_WORDS ldr.w, STATE
	str.w r0, [sp, #CONSTANT]
.Ltwo_rounds:
	KECCAK_ROUND STATE, BETWEEN
	KECCAK_ROUND BETWEEN, STATE
	/* The table is shorter than 64 KiB, so the lower half of an address tells its end. */
	ldrh r0, [sp, #CONSTANT]
	movw r1, #:lower16:.Lconstants_end
	cmp.w r0, r1
	bne .Ltwo_rounds
	CARRIED_WORDS str.w, STATE
END_SUBROUTINE hbs_keccak_rounds, RETURN

.macro ROTATE_RIGHT to, from, bits
	.if (\bits) % 32
	ror \to, \from, #(\bits) % 32
	.else
	mov.w \to, \from
	.endif
.endm

/* These two copy between the lanes at r0 and STATE. Each store waits in r2 for the next load. */
.macro WORD_IN word, owed
	ldr r1, [r0, #4 * \word]
	.if \word
	str r2, [sp, #STATE + 4 * (\word - 1)]
	.endif
	ROTATE_RIGHT r2, r1, \owed
.endm

.macro WORD_OUT word, owed
	ldr r1, [sp, #STATE + 4 * \word]
	.if \word
	str r2, [r0, #4 * (\word - 1)]
	.endif
	ROTATE_RIGHT r2, r1, (32 - \owed)
.endm

/* void hbs_keccak_permute(uint64_t lanes[25]) */
ENTER hbs_keccak_permute, 1, FRAME
	FOR_EACH_WORD WORD_IN
	str r2, [sp, #STATE + 4 * 49]
	bl hbs_keccak_rounds
	ldr r0, [sp, #FRAME]
	FOR_EACH_WORD WORD_OUT
	str r2, [r0, #4 * 49]
LEAVE hbs_keccak_permute

/* In r0 and in r1, swap the bits of `mask` with those `distance` above them. */
.macro SWAP_BITS distance, mask
	.irp x, r0, r1
	eor r2, \x, \x, lsr #\distance
	and r2, r2, #\mask
	eor.w \x, \x, r2
	eor \x, \x, r2, lsl #\distance
	.endr
.endm

/* Swap the upper half of r0 with the lower half of r1. */
.macro SWAP_HALVES
	eor r2, r1, r0, lsr #16
	uxth r2, r2
	eors r1, r2
	eor r0, r0, r2, lsl #16
.endm

/* uint64_t hbs_keccak_encode(uint64_t lane) and its inverse. They change only r0 to r2. */
	SECTION hbs_keccak_encode
FUNCTION hbs_keccak_encode
	SWAP_BITS 1, 0x22222222
	SWAP_BITS 2, 0x0c0c0c0c
	SWAP_BITS 4, 0x00f000f0
	SWAP_BITS 8, 0x0000ff00
	SWAP_HALVES
	bx lr
END hbs_keccak_encode

FUNCTION hbs_keccak_decode
	SWAP_HALVES
	SWAP_BITS 8, 0x0000ff00
	SWAP_BITS 4, 0x00f000f0
	SWAP_BITS 2, 0x0c0c0c0c
	SWAP_BITS 1, 0x22222222
	bx lr
END hbs_keccak_decode

#include "shake_chain.inc"

#undef STATE
#undef BETWEEN
#undef SPILLED
#undef CONSTANT
#undef RETURN
#undef FRAME
