/*
 * The K64F's flash configuration field and its watchdog (WDOG).
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "platform.h"

#define WDOG(offset) (*(volatile uint16_t *)(0x40052000U + (offset)))
#define STCTRLH      WDOG(0x00)
#define TOVALH       WDOG(0x04)
#define TOVALL       WDOG(0x06)
#define UNLOCK       WDOG(0x0E)
#define RSTCNT       WDOG(0x14)
#define PRESC        WDOG(0x16)

#define WDOGEN      0x0001U
#define CLKSRC      0x0002U /* the bus clock, and otherwise the 1 kHz oscillator */
#define ALLOWUPDATE 0x0010U
#define STOPEN      0x0040U
#define WAITEN      0x0080U
#define RESERVED    0x0100U /* set after a reset */

#define TICKS_PER_SECOND 1000U

/* The chip reads this at 0x400. All ones mean no backdoor key and no lasting protection. */
__attribute__((section(".flash_configuration"), used)) const struct {
	uint32_t backdoor_key[2];
	uint32_t fprot;
	uint8_t fsec, fopt, feprot, fdprot;
} stage_flash_configuration = {
	{UINT32_MAX, UINT32_MAX}, UINT32_MAX, STAGE_K64F_FSEC, STAGE_K64F_FOPT, 0xff, 0xff,
};

/* The two keys must be at most 20 bus cycles apart, and the settings follow within 256. */
static inline __attribute__((always_inline)) void unlock_watchdog(void)
{
	UNLOCK = 0xC520;
	UNLOCK = 0xD928;
	/* The registers open one bus cycle later. Writing zeros here changes nothing. */
	RSTCNT = 0;
}

/* The watchdog runs from reset. Stop it, and leave it open to later code, as Zephyr would. */
void stage_prepare_chip(void)
{
	unlock_watchdog();
	STCTRLH = RESERVED | WAITEN | STOPEN | ALLOWUPDATE | CLKSRC;
}

/* Without ALLOWUPDATE, MCUboot's own start-up cannot stop it. */
void stage_start_watchdog(uint32_t seconds)
{
	uint32_t ticks = seconds * TICKS_PER_SECOND;

	unlock_watchdog();
	PRESC = 0;
	TOVALH = (uint16_t)(ticks >> 16);
	TOVALL = (uint16_t)ticks;
	STCTRLH = RESERVED | WAITEN | STOPEN | WDOGEN;
}
