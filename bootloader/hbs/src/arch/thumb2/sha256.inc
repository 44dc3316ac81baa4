/*
 * SHA-256's compression function for any block, in Thumb-2.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

/* The arguments, as pushed. */
#define STATE  (LOCALS + 0)
#define BLOCKS (LOCALS + 4)
#define COUNT  (LOCALS + 8)

/* void hbs_sha256_blocks(uint32_t state[8], const uint8_t *blocks, size_t count) */
ENTER hbs_sha256_blocks, 3, LOCALS
.Lblock:
	ldr r1, [sp, #BLOCKS]
	add r5, sp, #W(0)
	add r4, sp, #W(16)
.Lhalf:
	LOAD_BYTES r1
	stm r5!, V
	adds r1, #32
	cmp r5, r4
	bne .Lhalf
	ldr V0, [sp, #W(0)]
	ldr r3, [sp, #STATE]
	str r1, [sp, #BLOCKS]
	SCHEDULE 16

	ldm r3, V
	ROUNDS 0
	ldr r4, [sp, #STATE]
	ldr r5, [sp, #COUNT]
	ADD_STATE
	stmdb r4, V
	subs r5, #1
	str r5, [sp, #COUNT]
	bne .Lblock
LEAVE hbs_sha256_blocks

TABLE hbs_sha256_k, .word, HBS_SHA256_K

#undef STATE
#undef BLOCKS
#undef COUNT
