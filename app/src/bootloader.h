/*
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef APP_BOOTLOADER_H
#define APP_BOOTLOADER_H

/* Print the version of MCUboot and offer it over SMP, if a first stage can update it. */
void report_bootloader(void);

#endif /* APP_BOOTLOADER_H */
