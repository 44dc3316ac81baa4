/*
 * The store: the trust list in force, and the floors, which are numbers that only ever rise. A
 * power cut during a change leaves all of the old content or all of the new.
 *
 * It is checked for damage, but not for forgery. Whoever can write its flash decides what boots.
 * docs/reference/trust-format.md gives the bytes.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_STORE_H
#define HBS_STORE_H

#include <hbs/flash.h>
#include <hbs/hbs.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HBS_ERROR_STORE 0x87878787U /* the store holds no valid list */
#define HBS_ERROR_WRITE 0x1E1E1E1EU /* the store could not be written */

/* The longest list, without its signature, and the longest record, which is 160 bytes longer. */
#define HBS_LIST_MAX_SIZE     2048
#define HBS_STORE_RECORD_SIZE (160 + HBS_LIST_MAX_SIZE)

#define HBS_MAX_IMAGES 8

/* Floors 0 to 7 are the images' security counters. The other three are for a first stage. */
#define HBS_FLOOR_IMAGE(number) (number)
#define HBS_FLOOR_BOOTLOADER    HBS_MAX_IMAGES
#define HBS_FLOOR_COUNT         (HBS_MAX_IMAGES + 3)

/* A copy of the store in RAM. All zeros is one with no list, and only the library writes it. */
struct hbs_store {
	const struct hbs_flash *flash;
	volatile hbs_result state;
	/* The offset of the bank in use, and whether the other may still hold a record. */
	size_t bank;
	uint32_t untidy;
	uint32_t record[HBS_STORE_RECORD_SIZE / 4];
};

/*
 * Read the store, and return HBS_OK or HBS_ERROR_STORE. This only calls `flash->read`, so an
 * application can use it too. `flash` must outlive `store`.
 */
HBS_MUST_CHECK hbs_result hbs_store_open(struct hbs_store *store, const struct hbs_flash *flash);

/* The serial of the list in force, or 0 if there is none. */
uint32_t hbs_store_serial(const struct hbs_store *store);

/* A floor. It is UINT64_MAX, which nothing passes, if there is no list or no such floor. */
uint64_t hbs_store_floor(const struct hbs_store *store, unsigned int index);

/*
 * Raise a floor to `value`. If it is that high already, this returns HBS_OK and writes nothing.
 * After HBS_ERROR_WRITE, `store` holds what the flash holds.
 */
HBS_MUST_CHECK hbs_result hbs_store_raise(struct hbs_store *store, unsigned int index,
					  uint64_t value);

#ifdef __cplusplus
}
#endif

#endif /* HBS_STORE_H */
