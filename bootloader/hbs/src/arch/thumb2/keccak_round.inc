/*
 * Written by tools/kernels/keccak.py. Do not edit.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

.macro KECCAK_CONSTANTS
	.word 0x00000001, 0x00000000, 0x00000000, 0x00000089, 0x00000000, 0x8000008b
	.word 0x00000000, 0x80008080, 0x00000001, 0x0000008b, 0x00000001, 0x00008000
	.word 0x00000001, 0x80008088, 0x00000001, 0x80000082, 0x00000000, 0x0000000b
	.word 0x00000000, 0x0000000a, 0x00000001, 0x00008082, 0x00000000, 0x00008003
	.word 0x00000001, 0x0000808b, 0x00000001, 0x8000000b, 0x00000001, 0x8000008a
	.word 0x00000001, 0x80000081, 0x00000000, 0x80000081, 0x00000000, 0x80000008
	.word 0x00000000, 0x00000083, 0x00000000, 0x80008003, 0x00000001, 0x80008088
	.word 0x00000000, 0x80000088, 0x00000001, 0x00008000, 0x00000000, 0x80008082
.endm

.macro FOR_EACH_WORD action
	\action 0, 7
	\action 1, 7
	\action 2, 0
	\action 3, 0
	\action 4, 22
	\action 5, 21
	\action 6, 0
	\action 7, 0
	\action 8, 7
	\action 9, 7
	\action 10, 4
	\action 11, 3
	\action 12, 10
	\action 13, 10
	\action 14, 9
	\action 15, 8
	\action 16, 30
	\action 17, 29
	\action 18, 31
	\action 19, 30
	\action 20, 8
	\action 21, 7
	\action 22, 3
	\action 23, 3
	\action 24, 2
	\action 25, 2
	\action 26, 4
	\action 27, 4
	\action 28, 16
	\action 29, 16
	\action 30, 14
	\action 31, 13
	\action 32, 25
	\action 33, 25
	\action 34, 12
	\action 35, 12
	\action 36, 8
	\action 37, 7
	\action 38, 18
	\action 39, 17
	\action 40, 31
	\action 41, 31
	\action 42, 17
	\action 43, 17
	\action 44, 20
	\action 45, 19
	\action 46, 28
	\action 47, 27
	\action 48, 8
	\action 49, 8
.endm

.macro CARRIED_WORDS op, buffer
	\op r9, [sp, #\buffer + 124]
	\op r11, [sp, #\buffer + 132]
	\op lr, [sp, #\buffer + 140]
	\op r7, [sp, #\buffer + 148]
	\op r5, [sp, #\buffer + 156]
.endm

.macro KECCAK_ROUND from, to
	ldr.n r0, [sp, #\from + 36]
	ldr.n r2, [sp, #\from + 76]
	ldr.n r3, [sp, #\from + 116]
	ldr.n r4, [sp, #\from + 196]
	str.w r5, [sp, #\from + 156]
	eor.w r5, r0, r5, ror #22
	eor.w r5, r5, r2, ror #9
	eor.w r5, r5, r3, ror #23
	eor.w r5, r5, r4, ror #31
	ldr.n r0, [sp, #\from + 8]
	ldr.n r1, [sp, #\from + 48]
	ldr.n r2, [sp, #\from + 88]
	ldr.n r3, [sp, #\from + 128]
	ldr.w r4, [sp, #\from + 168]
	eor.w r10, r0, r1, ror #22
	eor.w r10, r10, r2, ror #29
	eor.w r10, r10, r3, ror #7
	eor.w r10, r10, r4, ror #15
	eor.w r6, r5, r10, ror #7
	ldr.n r0, [sp, #\from + 28]
	ldr.n r2, [sp, #\from + 68]
	ldr.n r3, [sp, #\from + 108]
	ldr.n r4, [sp, #\from + 188]
	str.w r7, [sp, #\from + 148]
	eor.w r7, r0, r7, ror #25
	eor.w r7, r7, r2, ror #3
	eor.w r7, r7, r3, ror #28
	eor.w r7, r7, r4, ror #5
	eor.w r10, r10, r7, ror #31
	ldr.n r0, [sp, #\from + 0]
	ldr.n r1, [sp, #\from + 40]
	ldr.n r2, [sp, #\from + 80]
	ldr.n r3, [sp, #\from + 120]
	ldr.n r4, [sp, #\from + 160]
	str.n r6, [sp, #SPILLED + 4]
	eor.w r8, r0, r1, ror #3
	eor.w r8, r8, r2, ror #31
	eor.w r8, r8, r3, ror #25
	eor.w r8, r8, r4, ror #8
	eor.w r7, r7, r8, ror #25
	ldr.n r0, [sp, #\from + 20]
	ldr.n r2, [sp, #\from + 60]
	ldr.n r3, [sp, #\from + 100]
	ldr.n r4, [sp, #\from + 180]
	str.w lr, [sp, #\from + 140]
	eor.w lr, r0, lr, ror #9
	eor.w lr, lr, r2, ror #13
	eor.w lr, lr, r3, ror #19
	eor.w lr, lr, r4, ror #2
	eor.w r8, r8, lr, ror #17
	ldr.n r0, [sp, #\from + 32]
	ldr.n r1, [sp, #\from + 72]
	ldr.n r2, [sp, #\from + 112]
	ldr.n r3, [sp, #\from + 152]
	ldr.n r4, [sp, #\from + 192]
	str.n r7, [sp, #SPILLED + 12]
	eor.w r6, r0, r1, ror #8
	eor.w r6, r6, r2, ror #23
	eor.w r6, r6, r3, ror #21
	eor.w r6, r6, r4, ror #31
	eor.w lr, lr, r6, ror #14
	ldr.n r0, [sp, #\from + 12]
	ldr.n r2, [sp, #\from + 52]
	ldr.n r3, [sp, #\from + 92]
	ldr.n r4, [sp, #\from + 172]
	str.w r11, [sp, #\from + 132]
	eor.w r11, r0, r11, ror #7
	eor.w r11, r11, r2, ror #22
	eor.w r11, r11, r3, ror #29
	eor.w r11, r11, r4, ror #15
	eor.w r6, r6, r11, ror #6
	ldr.n r0, [sp, #\from + 24]
	ldr.n r1, [sp, #\from + 64]
	ldr.n r2, [sp, #\from + 104]
	ldr.n r3, [sp, #\from + 144]
	ldr.w r4, [sp, #\from + 184]
	eor.w r7, r0, r1, ror #2
	eor.w r7, r7, r2, ror #28
	eor.w r7, r7, r3, ror #24
	eor.w r7, r7, r4, ror #4
	eor.w r11, r11, r7
	ldr.n r0, [sp, #\from + 4]
	ldr.n r2, [sp, #\from + 44]
	ldr.n r3, [sp, #\from + 84]
	ldr.n r4, [sp, #\from + 164]
	str.w r9, [sp, #\from + 124]
	eor.w r9, r0, r9, ror #26
	eor.w r9, r9, r2, ror #4
	eor.w r9, r9, r3
	eor.w r9, r9, r4, ror #8
	eor.w r7, r7, r9, ror #24
	ldr.n r0, [sp, #\from + 16]
	ldr.n r1, [sp, #\from + 56]
	ldr.n r2, [sp, #\from + 96]
	ldr.n r3, [sp, #\from + 136]
	ldr.n r4, [sp, #\from + 176]
	str.n r7, [sp, #SPILLED + 8]
	eor.w r12, r0, r1, ror #13
	eor.w r12, r12, r2, ror #20
	eor.w r12, r12, r3, ror #10
	eor.w r12, r12, r4, ror #2
	eor.w r9, r9, r12, ror #17
	eor.w r12, r12, r5, ror #14
	ldr.n r0, [sp, #\from + 0]
	ldr.n r1, [sp, #\from + 48]
	ldr.n r2, [sp, #\from + 100]
	ldr.n r3, [sp, #\from + 148]
	ldr.w r4, [sp, #\from + 192]
	eor.w r0, r6, r0
	eor.w r1, r8, r1, ror #29
	eor.w r2, r11, r2, ror #30
	eor.w r3, lr, r3, ror #14
	eor.w r4, r7, r4, ror #24
	bic.w r5, r3, r2, ror #10
	eor.w r5, r5, r1, ror #3
	str.n r5, [sp, #\to + 8]
	bic.w r5, r4, r3, ror #7
	eor.w r5, r2, r5, ror #15
	str.n r5, [sp, #\to + 16]
	bic.w r5, r0, r4
	eor.w r5, r3, r5, ror #25
	str.n r5, [sp, #\to + 24]
	bic.w r5, r1, r0, ror #22
	eor.w r5, r4, r5, ror #10
	ldr.n r3, [sp, #CONSTANT]
	str.w r5, [sp, #\to + 32]
	ldr.w r4, [r3], #4
	str.w r3, [sp, #CONSTANT]
	eor.w r0, r0, r4, ror #7
	bic.w r5, r2, r1, ror #25
	eor.w r5, r0, r5, ror #17
	ldr.n r0, [sp, #\from + 12]
	ldr.n r1, [sp, #\from + 56]
	ldr.n r2, [sp, #\from + 108]
	ldr.n r3, [sp, #\from + 152]
	ldr.n r4, [sp, #\from + 160]
	str.n r5, [sp, #\to + 0]
	eor.w r0, r9, r0, ror #7
	eor.w r1, r10, r1, ror #23
	eor.w r2, lr, r2, ror #17
	eor.w r3, r7, r3, ror #14
	eor.w r4, r6, r4, ror #8
	bic.w r5, r3, r2, ror #2
	eor.w r5, r1, r5, ror #31
	str.n r5, [sp, #\to + 88]
	bic.w r5, r4, r3, ror #12
	eor.w r5, r2, r5, ror #18
	str.n r5, [sp, #\to + 96]
	bic.w r5, r0, r4, ror #24
	eor.w r5, r3, r5, ror #28
	str.n r5, [sp, #\to + 104]
	bic.w r5, r1, r0, ror #27
	eor.w r5, r4, r5, ror #13
	str.n r5, [sp, #\to + 112]
	bic.w r5, r2, r1, ror #31
	eor.w r5, r0, r5, ror #6
	ldr.n r0, [sp, #\from + 20]
	ldr.n r1, [sp, #\from + 64]
	ldr.n r2, [sp, #\from + 112]
	ldr.n r3, [sp, #\from + 120]
	ldr.n r4, [sp, #\from + 172]
	str.n r5, [sp, #\to + 80]
	eor.w r0, r11, r0, ror #11
	eor.w r1, r12, r1, ror #24
	eor.w r2, r7, r2, ror #16
	eor.w r3, r6, r3, ror #25
	eor.w r4, r9, r4, ror #22
	bic.w r5, r3, r2, ror #8
	eor.w r5, r1, r5, ror #22
	str.n r5, [sp, #\to + 172]
	bic.w r5, r4, r3, ror #13
	eor.w r5, r2, r5, ror #11
	str.n r5, [sp, #\to + 180]
	bic.w r5, r0, r4, ror #23
	eor.w r5, r3, r5, ror #28
	str.n r5, [sp, #\to + 188]
	bic.w r5, r1, r0, ror #18
	eor.w r5, r4, r5, ror #23
	str.n r5, [sp, #\to + 196]
	bic.w r5, r2, r1, ror #2
	eor.w r5, r0, r5, ror #12
	ldr.n r7, [sp, #SPILLED + 12]
	ldr.n r0, [sp, #\from + 36]
	ldr.n r1, [sp, #\from + 40]
	ldr.n r2, [sp, #\from + 88]
	ldr.n r3, [sp, #\from + 140]
	ldr.n r4, [sp, #\from + 184]
	str.w r5, [sp, #\to + 164]
	eor.w r0, r7, r0, ror #25
	eor.w r1, r6, r1, ror #3
	eor.w r2, r8, r2, ror #4
	eor.w r3, r11, r3, ror #20
	eor.w r4, r12, r4, ror #26
	bic.w r5, r3, r2, ror #28
	eor.w r5, r1, r5, ror #17
	str.n r5, [sp, #\to + 128]
	bic.w r5, r4, r3, ror #10
	eor.w r5, r2, r5, ror #26
	str.n r5, [sp, #\to + 136]
	bic.w r5, r0, r4, ror #28
	eor.w r5, r3, r5, ror #26
	str.n r5, [sp, #\to + 144]
	bic.w r5, r1, r0, ror #11
	eor.w r5, r4, r5, ror #25
	str.n r5, [sp, #\to + 152]
	bic.w r5, r2, r1, ror #19
	eor.w r5, r0, r5, ror #2
	ldr.n r0, [sp, #\from + 28]
	ldr.n r1, [sp, #\from + 76]
	ldr.n r2, [sp, #\from + 80]
	ldr.n r3, [sp, #\from + 128]
	ldr.n r4, [sp, #\from + 176]
	str.n r5, [sp, #\to + 120]
	eor.w r0, lr, r0, ror #21
	eor.w r1, r7, r1, ror #2
	eor.w r2, r6, r2, ror #31
	eor.w r3, r8, r3, ror #14
	eor.w r4, r10, r4, ror #12
	bic.w r5, r3, r2, ror #21
	eor.w r5, r1, r5, ror #13
	str.n r5, [sp, #\to + 52]
	bic.w r5, r4, r3, ror #1
	eor.w r5, r2, r5, ror #10
	str.n r5, [sp, #\to + 60]
	bic.w r5, r0, r4, ror #5
	eor.w r5, r3, r5, ror #26
	str.n r5, [sp, #\to + 68]
	bic.w r5, r1, r0, ror #7
	eor.w r5, r4, r5, ror #20
	str.n r5, [sp, #\to + 76]
	bic.w r5, r2, r1, ror #30
	eor.w r5, r0, r5, ror #27
	ldr.n r6, [sp, #SPILLED + 4]
	ldr.n r0, [sp, #\from + 16]
	ldr.n r1, [sp, #\from + 68]
	ldr.n r2, [sp, #\from + 116]
	ldr.n r3, [sp, #\from + 124]
	ldr.n r4, [sp, #\from + 168]
	str.w r5, [sp, #\to + 44]
	eor.w r0, r10, r0, ror #10
	eor.w r1, lr, r1, ror #24
	eor.w r2, r7, r2, ror #16
	eor.w r3, r6, r3, ror #26
	eor.w r4, r8, r4, ror #22
	bic.w r5, r3, r2, ror #8
	eor.w r5, r1, r5, ror #21
	str.n r5, [sp, #\to + 168]
	bic.w r5, r4, r3, ror #12
	eor.w r5, r2, r5, ror #12
	str.n r5, [sp, #\to + 176]
	bic.w r5, r0, r4, ror #23
	eor.w r5, r3, r5, ror #29
	str.n r5, [sp, #\to + 184]
	bic.w r5, r1, r0, ror #18
	eor.w r5, r4, r5, ror #23
	str.n r5, [sp, #\to + 192]
	bic.w r5, r2, r1, ror #3
	eor.w r5, r0, r5, ror #11
	ldr.n r0, [sp, #\from + 4]
	ldr.n r1, [sp, #\from + 52]
	ldr.n r2, [sp, #\from + 96]
	ldr.n r3, [sp, #\from + 144]
	ldr.n r4, [sp, #\from + 196]
	str.n r5, [sp, #\to + 160]
	eor.w r0, r6, r0
	eor.w r1, r9, r1, ror #29
	eor.w r2, r10, r2, ror #30
	eor.w r3, r12, r3, ror #14
	eor.w r4, r7, r4, ror #24
	bic.w r5, r3, r2, ror #11
	eor.w r5, r5, r1, ror #3
	str.n r5, [sp, #\to + 12]
	bic.w r5, r4, r3, ror #7
	eor.w r5, r2, r5, ror #14
	str.n r5, [sp, #\to + 20]
	bic.w r5, r0, r4
	eor.w r5, r3, r5, ror #25
	str.n r5, [sp, #\to + 28]
	bic.w r5, r1, r0, ror #22
	eor.w r5, r4, r5, ror #10
	ldr.n r3, [sp, #CONSTANT]
	str.w r5, [sp, #\to + 36]
	ldr.w r4, [r3], #4
	str.w r3, [sp, #CONSTANT]
	eor.w r0, r0, r4, ror #7
	bic.w r5, r2, r1, ror #24
	eor.w r5, r0, r5, ror #18
	ldr.n r0, [sp, #\from + 8]
	ldr.n r1, [sp, #\from + 60]
	ldr.n r2, [sp, #\from + 104]
	ldr.n r3, [sp, #\from + 156]
	ldr.n r4, [sp, #\from + 164]
	str.n r5, [sp, #\to + 4]
	eor.w r0, r8, r0, ror #7
	eor.w r1, r11, r1, ror #24
	eor.w r2, r12, r2, ror #18
	eor.w r3, r7, r3, ror #15
	eor.w r4, r6, r4, ror #8
	bic.w r5, r3, r2, ror #2
	eor.w r5, r1, r5, ror #31
	str.n r5, [sp, #\to + 92]
	bic.w r5, r4, r3, ror #12
	eor.w r5, r2, r5, ror #18
	str.n r5, [sp, #\to + 100]
	bic.w r5, r0, r4, ror #23
	eor.w r5, r3, r5, ror #29
	str.n r5, [sp, #\to + 108]
	bic.w r5, r1, r0, ror #28
	eor.w r5, r4, r5, ror #13
	str.n r5, [sp, #\to + 116]
	bic.w r5, r2, r1, ror #31
	eor.w r5, r0, r5, ror #5
	ldr.n r7, [sp, #SPILLED + 8]
	ldr.n r0, [sp, #\from + 24]
	ldr.n r1, [sp, #\from + 72]
	ldr.n r2, [sp, #\from + 84]
	ldr.n r3, [sp, #\from + 132]
	ldr.n r4, [sp, #\from + 180]
	str.w r5, [sp, #\to + 84]
	eor.w r0, r12, r0, ror #22
	eor.w r1, r7, r1, ror #1
	eor.w r2, r6, r2
	eor.w r3, r9, r3, ror #14
	eor.w r4, r11, r4, ror #13
	bic.w r5, r3, r2, ror #21
	eor.w r5, r1, r5, ror #12
	str.n r5, [sp, #\to + 48]
	bic.w r5, r4, r3, ror #1
	eor.w r5, r2, r5, ror #10
	str.n r5, [sp, #\to + 56]
	bic.w r5, r0, r4, ror #5
	eor.w r5, r3, r5, ror #26
	str.n r5, [sp, #\to + 64]
	bic.w r5, r1, r0, ror #6
	eor.w r5, r4, r5, ror #21
	str.n r5, [sp, #\to + 72]
	bic.w r5, r2, r1, ror #31
	eor.w r5, r0, r5, ror #27
	ldr.n r0, [sp, #\from + 32]
	ldr.n r1, [sp, #\from + 44]
	ldr.n r2, [sp, #\from + 92]
	ldr.n r3, [sp, #\from + 136]
	ldr.n r4, [sp, #\from + 188]
	str.n r5, [sp, #\to + 40]
	eor.w r0, r7, r0, ror #25
	eor.w r1, r6, r1, ror #4
	eor.w r2, r9, r2, ror #4
	eor.w r3, r10, r3, ror #20
	eor.w r4, lr, r4, ror #26
	bic.w r5, r3, r2, ror #27
	eor.w r11, r1, r5, ror #18
	bic.w r5, r4, r3, ror #10
	eor.w lr, r2, r5, ror #27
	bic.w r5, r0, r4, ror #28
	eor.w r7, r3, r5, ror #26
	bic.w r5, r2, r1, ror #19
	eor.w r9, r0, r5, ror #1
	bic.w r5, r1, r0, ror #12
	eor.w r5, r4, r5, ror #24
.endm
