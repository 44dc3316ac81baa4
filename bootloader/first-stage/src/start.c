/*
 * From the reset of a Cortex-M to stage_main(). No interrupt is ever enabled.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "platform.h"

/* link.ld defines these. */
extern uint32_t stage_stack[], stage_stack_end[];
extern uint32_t stage_data[], stage_data_end[], stage_bss_end[];
extern const uint32_t stage_data_in_flash[];

void stage_reset(void);

static void stop(void)
{
	for (;;) {
		__asm__ volatile("wfi");
	}
}

/* The other faults are off after a reset, and escalate to the hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
	uint32_t *stack;
	void (*reset)(void);
	void (*non_maskable_interrupt)(void);
	void (*hard_fault)(void);
	/* An installer puts a few instructions among these, as in any other vector table. */
	uint32_t unused[10];
} vectors = {stage_stack_end, stage_reset, stop, stop, {0}};

void stage_reset(void)
{
	const uint32_t *from = stage_data_in_flash;
	volatile uint32_t *to;
	uint32_t *stack_pointer;

	stage_prepare_chip();

	/* RAM outlives a reset, so the application could have left a verdict for a glitch to find.
	 */
	__asm__ volatile("mov %0, sp" : "=r"(stack_pointer));
	for (to = stage_stack; to < stack_pointer; to++) {
		*to = 0;
	}
	for (to = stage_data; to < stage_data_end; to++) {
		*to = *from++;
	}
	for (; to < stage_bss_end; to++) {
		*to = 0;
	}
	__asm__ volatile("dsb; isb" ::: "memory");

	stage_main();
	stop();
}
