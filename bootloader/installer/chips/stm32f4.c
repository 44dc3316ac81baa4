/*
 * The STM32F4's independent watchdog (IWDG), which an option byte or the old MCUboot may have
 * started.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "installer.h"

#define IWDG(offset) (*(volatile uint32_t *)(0x40003000U + (offset)))
#define KR           IWDG(0x00)
#define PR           IWDG(0x04)
#define RLR          IWDG(0x08)

#define KEY_UNLOCK 0x5555U
#define KEY_RELOAD 0xAAAAU

/* One erase can take seconds, so allow the most, which is half a minute. This starts nothing. */
void installer_prepare_chip(void)
{
	KR = KEY_UNLOCK;
	PR = 6;
	RLR = 0xFFF;
	KR = KEY_RELOAD;
}

void installer_feed_watchdog(void)
{
	KR = KEY_RELOAD;
}
