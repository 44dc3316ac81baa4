/*
 * The trusted keys of a build. `sign-tool keytable` writes the hbs_keys.c that defines them, and in
 * Zephyr hbs_trust_keys() runs it.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_KEYS_H
#define HBS_KEYS_H

#include <hbs/hbs.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const struct hbs_key hbs_keys[];
extern const size_t hbs_key_count;

#ifdef __cplusplus
}
#endif

#endif /* HBS_KEYS_H */
