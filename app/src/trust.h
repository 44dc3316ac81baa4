/* SPDX-License-Identifier: Apache-2.0 */
#ifndef APP_TRUST_H
#define APP_TRUST_H

/* If the bootloader has a trust list, print its serial and offer that to SMP clients. */
void report_trust_list(void);

#endif /* APP_TRUST_H */
