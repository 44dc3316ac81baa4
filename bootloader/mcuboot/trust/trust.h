/*
 * The trust list within MCUboot.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_MCUBOOT_TRUST_H
#define HBS_MCUBOOT_TRUST_H

#include <stdbool.h>

#include <hbs/trust.h>

/* Its store is open from the start of main(), and can be written until the flash is locked. */
extern struct hbs_trust hbs_mcuboot_trust;

/* Open that store over trust_partition. */
HBS_MUST_CHECK hbs_result hbs_mcuboot_open_store(void);

/*
 * An image's own list is stored only once that image and every other are there to stay. This names
 * them in `installed`, one for each of MCUboot's images. Direct-XIP has a `choice` of two slots,
 * and the other modes have only choice 0. It returns false for a choice past the last.
 */
bool hbs_mcuboot_installed(unsigned int choice, struct hbs_installed *installed);

/* If the last image carried a newer list that was not followed, say why. */
void hbs_mcuboot_log_ignored_list(void);

/* A first stage defines this: whether it will never go back from this MCUboot to another. */
bool hbs_first_stage_confirmed(void);

#endif /* HBS_MCUBOOT_TRUST_H */
