/*
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HAL_HASH_H
#define HAL_HASH_H

/* Prints "hal WAY SIZE DIGEST" for many messages that ST's driver hashed, and then "hal done". */
void hal_hash_report(void);

#endif /* HAL_HASH_H */
