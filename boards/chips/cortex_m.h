/*
 * What the chips' code needs of the processor.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_CHIPS_CORTEX_M_H
#define HBS_CHIPS_CORTEX_M_H

#include <stdint.h>

#define REG8(address)  (*(volatile uint8_t *)(address))
#define REG32(address) (*(volatile uint32_t *)(address))

static inline void finish_accesses(void)
{
	__asm__ volatile("dsb\n\tisb" ::: "memory");
}

/* Returns what restore_interrupts() takes. */
static inline uint32_t mask_interrupts(void)
{
	uint32_t before;

	__asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(before)::"memory");
	return before;
}

static inline void restore_interrupts(uint32_t before)
{
	__asm__ volatile("msr primask, %0" ::"r"(before) : "memory");
}

static inline uint32_t load_word(const uint8_t *bytes)
{
	return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
	       (uint32_t)bytes[3] << 24;
}

#endif /* HBS_CHIPS_CORTEX_M_H */
