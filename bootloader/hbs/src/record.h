/*
 * A record of the store, and how the library changes it. See docs/reference/trust-format.md.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_RECORD_H
#define HBS_RECORD_H

#include "list.h"

#define HBS_RECORD_DIGEST   32
#define HBS_RECORD_MAGIC    64
#define HBS_RECORD_SEQUENCE 68
#define HBS_RECORD_FLOORS   72
#define HBS_RECORD_LIST     (HBS_RECORD_FLOORS + 8 * HBS_FLOOR_COUNT)

#if HBS_RECORD_LIST + HBS_LIST_MAX_SIZE != HBS_STORE_RECORD_SIZE ||                                \
	HBS_STORE_RECORD_SIZE % HBS_FLASH_UNIT != 0 || HBS_RECORD_DIGEST != HBS_FLASH_UNIT
#error "The seal must be one unit, and the longest record must fill whole units"
#endif

HBS_INLINE uint8_t *hbs_stored_list(struct hbs_store *store)
{
	return (uint8_t *)store->record + HBS_RECORD_LIST;
}

/* Make the copy in RAM the store's content. Whatever happens, it is then read from flash again. */
hbs_result hbs_store_write(struct hbs_store *store);

/* Erase what an interrupted change left in the other bank, if anything. */
hbs_result hbs_store_tidy(struct hbs_store *store);

#endif /* HBS_RECORD_H */
