/*
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_MCUBOOT_LOCK_H
#define HBS_MCUBOOT_LOCK_H

#if defined(CONFIG_BOOT_HBS_LOCK)

/* Returns only once the loaders and the trust store are locked. */
void hbs_mcuboot_lock(void);

#else

static inline void hbs_mcuboot_lock(void)
{
}

#endif

#endif /* HBS_MCUBOOT_LOCK_H */
