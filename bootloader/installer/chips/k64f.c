/*
 * The K64F's watchdog (WDOG) and its memory protection (SYSMPU).
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "installer.h"

#define WDOG(offset) (*(volatile uint16_t *)(0x40052000U + (offset)))
#define STCTRLH      WDOG(0x00)
#define REFRESH      WDOG(0x0C)
#define UNLOCK       WDOG(0x0E)
#define RSTCNT       WDOG(0x14)

/* What STCTRLH holds after a reset, without WDOGEN. */
#define STOPPED 0x01D2U

#define SYSMPU_CESR (*(volatile uint32_t *)0x4000D000U)

void installer_prepare_chip(void)
{
	/* The watchdog runs from reset. An old MCUboot may have made it impossible to stop. */
	UNLOCK = 0xC520;
	UNLOCK = 0xD928;
	RSTCNT = 0; /* the registers open one bus cycle later */
	STCTRLH = STOPPED;
	/* An old MCUboot may have forbidden code in RAM. */
	SYSMPU_CESR = 0;
}

void installer_feed_watchdog(void)
{
	REFRESH = 0xA602;
	REFRESH = 0xB480;
}
