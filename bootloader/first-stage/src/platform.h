/*
 * What the first stage needs from a chip, besides the flash of <hbs/chip.h>.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_FIRST_STAGE_PLATFORM_H
#define HBS_FIRST_STAGE_PLATFORM_H

#include <stdint.h>

/* Whatever cannot wait after a reset. Static data is not set up yet. */
void stage_prepare_chip(void);

/* Reset the chip after about this long. Only a reset stops the watchdog again. */
void stage_start_watchdog(uint32_t seconds);

/* start.c calls this, and stops the processor if it returns. */
void stage_main(void);

#endif /* HBS_FIRST_STAGE_PLATFORM_H */
