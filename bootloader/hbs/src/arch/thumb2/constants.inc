/*
 * Constants that the assembler works out from SHA-256's own (FIPS 180-4, 4.1.2 and 6.2.2).
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "../../sha256_constants.h"

#define WORD(x)       ((x) & 0xffffffff)
#define ROTR(x, n)    WORD(((x) >> (n)) | ((x) << (32 - (n))))
#define SIGMA0(x)     (ROTR(x, 7) ^ ROTR(x, 18) ^ ((x) >> 3))
#define SIGMA1(x)     (ROTR(x, 17) ^ ROTR(x, 19) ^ ((x) >> 10))
#define BIG_SIGMA0(x) (ROTR(x, 2) ^ ROTR(x, 13) ^ ROTR(x, 22))
#define BIG_SIGMA1(x) (ROTR(x, 6) ^ ROTR(x, 11) ^ ROTR(x, 25))
#define CH(x, y, z)   (((x) & (y)) ^ (~(x) & (z)))
#define MAJ(x, y, z)  (((x) & (y)) ^ ((x) & (z)) ^ ((y) & (z)))

/* Run the macro `action` on each round constant, with .Lt as its number. */
.macro FOR_EACH_K action
	.set .Lt, 0
	.irp k, HBS_SHA256_K
	\action \k
	.set .Lt, .Lt + 1
	.endr
.endm

/* ROUNDS ends its loop on the first K[8j + 7] that reaches this. Only K[63] may. */
	.set .Llast_k_floor, 0xc6000000

.macro CHECK_LOOP_END k
	.if (.Lt == 63) && (\k < .Llast_k_floor)
	.error "The loop of rounds would not end"
	.elseif (.Lt < 63) && (.Lt % 8 == 7) && (\k >= .Llast_k_floor)
	.error "The loop of rounds would end early"
	.endif
.endm
	FOR_EACH_K CHECK_LOOP_END

/* One of the first eight rounds on .La to .Lh, with a word of zero. */
.macro ZERO_ROUND k
	.if .Lt < 8
	.set .Lt1, .Lh + BIG_SIGMA1(.Le) + CH(.Le, .Lf, .Lg) + \k
	.set .Lt2, BIG_SIGMA0(.La) + MAJ(.La, .Lb, .Lc)
	.set .Lh, .Lg + 0
	.set .Lg, .Lf + 0
	.set .Lf, .Le + 0
	.set .Le, WORD(.Ld + .Lt1)
	.set .Ld, .Lc + 0
	.set .Lc, .Lb + 0
	.set .Lb, .La + 0
	.set .La, WORD(.Lt1 + .Lt2)
	.endif
.endm

/* Emit the working variables as they are after eight zero words, from the state a to h. */
.macro AFTER_EIGHT_ZERO_WORDS a, b, c, d, e, f, g, h
	.set .La, \a
	.set .Lb, \b
	.set .Lc, \c
	.set .Ld, \d
	.set .Le, \e
	.set .Lf, \f
	.set .Lg, \g
	.set .Lh, \h
	FOR_EACH_K ZERO_ROUND
	.word .La, .Lb, .Lc, .Ld, .Le, .Lf, .Lg, .Lh
.endm
