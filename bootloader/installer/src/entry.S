/*
 * The installer overwrites the slot that it came in, so it runs from RAM. This gets it there from
 * any address, after a reset or from any state that an MCUboot leaves the processor in.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#define VTOR        0xE000ED08
#define AIRCR       0xE000ED0C
#define SHCSR       0xE000ED24
#define MPU_CTRL    0xE000ED94
#define SYSRESETREQ 0x05FA0004

	.syntax unified
	.thumb
	.section .entry, "ax"

body:
	.word installer_stack_end
	.word 0                         /* plan.py puts the address of installer_entry here */
	.word installer_reset           /* NMI */
	.word installer_reset           /* hard fault */

	.global installer_entry
	.thumb_func
installer_entry:
	cpsid i
	movs r5, #0
	msr control, r5
	ldr r0, =MPU_CTRL
	str r5, [r0]
	ldr r0, =SHCSR                  /* every fault escalates to the hard fault */
	str r5, [r0]
	dsb
	isb
	ldr r0, =installer_stack_end
	mov sp, r0
	bl installer_prepare_chip

	adr.w r0, body
	ldr r1, =installer_code
	ldr r2, =VTOR
	mov r3, r0
	mov r6, r1
	ldr r7, =installer_code_end
1:	ldr r4, [r3], #4
	str r4, [r6], #4
	cmp r6, r7
	blo 1b
	ldr r7, =installer_bss_end
2:	str r5, [r6], #4
	cmp r6, r7
	blo 2b
	str r1, [r2]
	dsb
	isb
	ldr r1, =installer_main
	bx r1

	.global installer_reset
	.thumb_func
installer_reset:
	ldr r0, =AIRCR
	ldr r1, =SYSRESETREQ
	dsb
	str r1, [r0]
	b .
