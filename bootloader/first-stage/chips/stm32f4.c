/*
 * The STM32F4's independent watchdog (IWDG).
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "platform.h"

#define IWDG(offset) (*(volatile uint32_t *)(0x40003000U + (offset)))
#define KR           IWDG(0x00)
#define PR           IWDG(0x04)
#define RLR          IWDG(0x08)
#define SR           IWDG(0x0C)

/* While this option bit is clear, every reset starts the watchdog. */
#define FLASH_OPTCR  (*(volatile uint32_t *)0x40023C14U)
#define OPTCR_WDG_SW 0x20U

#define KEY_START  0xCCCCU
#define KEY_UNLOCK 0x5555U
#define KEY_RELOAD 0xAAAAU

/* Its oscillator runs at about 32 kHz. */
#define DIVIDE_BY_256    6U
#define TICKS_PER_SECOND (32000U / 256U)

_Static_assert(STAGE_TRIAL_SECONDS <= 0xFFFU / TICKS_PER_SECOND, "the counter has 12 bits");

/*
 * Such a watchdog allows half a second, which one erase outlasts. The update would still be pending
 * after the reset, and so for ever. The slowest clock allows half a minute.
 */
void stage_prepare_chip(void)
{
	if ((FLASH_OPTCR & OPTCR_WDG_SW) == 0) {
		KR = KEY_UNLOCK;
		PR = DIVIDE_BY_256;
		KR = KEY_RELOAD;
	}
}

void stage_start_watchdog(uint32_t seconds)
{
	KR = KEY_START;
	KR = KEY_UNLOCK;
	PR = DIVIDE_BY_256;
	RLR = seconds * TICKS_PER_SECOND;
	/* The values take a few of its slow cycles to arrive. It already runs, so this ends. */
	while (SR != 0) {
	}
	KR = KEY_RELOAD;
}
