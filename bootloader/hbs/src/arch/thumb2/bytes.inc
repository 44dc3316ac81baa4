/*
 * The loops of bytes.h in Thumb-2. Compiled at -Os, they would add a tenth to an XMSS verification.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

/* These are short, and called from flash too often to gain from a move to RAM. */
.macro IN_FLASH name
	.section .text.\name, "ax", %progbits
	FUNCTION \name
.endm

/* void hbs_copy(uint8_t *to, const uint8_t *from, size_t size) */
IN_FLASH hbs_copy
	subs r2, #8
	blo .Lcopy_rest
.Lcopy_eight:
	ldr r3, [r1], #4
	ldr r12, [r1], #4
	str r3, [r0], #4
	str r12, [r0], #4
	subs r2, #8
	bhs .Lcopy_eight
.Lcopy_rest:
	lsls r2, #30 /* the 4 bit to C; Z if that is all */
	itt cs
	ldrcs r3, [r1], #4
	strcs r3, [r0], #4
	beq .Lcopy_done
	lsls r2, #1 /* the 2 bit to C, the 1 bit to N */
	itt cs
	ldrhcs r3, [r1], #2
	strhcs r3, [r0], #2
	itt mi
	ldrbmi r3, [r1]
	strbmi r3, [r0]
.Lcopy_done:
	bx lr
END hbs_copy

/* void hbs_zero(uint8_t *bytes, size_t size), in the same section and with no padding between */
FUNCTION hbs_zero, 2
	movs r2, #0
	b .Lzero_test
.Lzero_four:
	str r2, [r0], #4
.Lzero_test:
	subs r1, #4
	bhs .Lzero_four
	lsls r1, #31
	it cs
	strhcs r2, [r0], #2
	it mi
	strbmi r2, [r0]
	bx lr
END hbs_zero

/* void hbs_store_words(uint8_t *bytes, const uint32_t *words, size_t count) */
IN_FLASH hbs_store_words
	ldrd r3, r12, [r1], #8
	rev r12, r12
	rev r3, r3
	subs r2, #2
	str r3, [r0], #4
	str r12, [r0], #4
	bhi hbs_store_words
	bx lr
END hbs_store_words
