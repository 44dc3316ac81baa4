/* SPDX-License-Identifier: Apache-2.0 */
#ifndef APP_REFUSAL_H
#define APP_REFUSAL_H

/* Print why the bootloader last refused an image, and offer that to SMP clients. */
void report_refusal(void);

#endif /* APP_REFUSAL_H */
