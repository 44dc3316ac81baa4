/*
 * What a product adds to its installer, in the file that `west hbs-installer --hook` names.
 *
 * These run from RAM, with no RTOS, no C library and no interrupts. The clocks and pins are as the
 * old MCUboot left them. A fault resets the chip.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_INSTALLER_H
#define HBS_INSTALLER_H

#include <stdbool.h>

enum hbs_doubt {
	HBS_DOUBT_NONE,
	HBS_DOUBT_PAYLOAD,   /* the installer is damaged */
	HBS_DOUBT_LAYOUT,    /* the device is not laid out as the old build says */
	HBS_DOUBT_OCCUPIED,  /* flash that no old partition covers is in use, and would be erased */
	HBS_DOUBT_PROTECTED, /* flash that has to be written is protected */
	HBS_DOUBT_LOCK, /* the new bootloader could not lock this chip, and so would not boot */
	HBS_DOUBT_BOOTLOADER,  /* the first stage would refuse the new MCUboot or its trust list */
	HBS_DOUBT_APPLICATION, /* the new MCUboot would refuse the application */
	HBS_DOUBT_PRODUCT,     /* hbs_installer_may_start() said no */
	HBS_DOUBT_FLASH,       /* a write failed while the old bootloader was still whole */
};

/* The last check before anything is written, for example of the battery. */
bool hbs_installer_may_start(void);

/* Optional. Called before the installer gives up, for example to leave `doubt` in a register. */
void hbs_installer_report(enum hbs_doubt doubt);

#endif /* HBS_INSTALLER_H */
