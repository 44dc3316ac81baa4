/*
 * MCUboot under a first stage.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_MCUBOOT_FIRST_STAGE_H
#define HBS_MCUBOOT_FIRST_STAGE_H

#if defined(CONFIG_BOOT_HBS_FIRST_STAGE)
/* Call it once the jump is permitted, before the lock. If this ends a trial, it resets the chip. */
void hbs_first_stage_keep(void);
#else
static inline void hbs_first_stage_keep(void)
{
}
#endif

#endif /* HBS_MCUBOOT_FIRST_STAGE_H */
