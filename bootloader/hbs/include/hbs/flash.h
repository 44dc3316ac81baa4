/*
 * The flash that holds the store: one partition of two equal banks, each of which can be erased
 * alone. Offsets count from the start of the partition.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_FLASH_H
#define HBS_FLASH_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The chip's write unit must divide this. */
#define HBS_FLASH_UNIT 32

/*
 * Every callback that returns a number returns 0, or anything else on failure. A failure or a power
 * cut may leave anything in the bytes that the call was to change, but must not change others.
 */
struct hbs_flash {
	/* Copy `size` bytes to `out`. Neither they nor `out` need be aligned. */
	int (*read)(void *context, size_t offset, void *out, size_t size);
	/*
	 * `offset` and `size` are multiples of HBS_FLASH_UNIT, and `data` is aligned to 4 bytes. No
	 * unit is programmed twice, and none unless its bank was erased since begin_writing().
	 */
	int (*program)(void *context, size_t offset, const void *data, size_t size);
	/* Erase one whole bank, so `size` is `bank_size`. */
	int (*erase)(void *context, size_t offset, size_t size);
	/*
	 * These two enclose every run of program() and erase(), so that the store can be
	 * unprotected for it. A boot that changes nothing calls neither. If begin_writing() fails,
	 * nothing is written and end_writing() is not called. It may also reset the chip, and the
	 * next boot then asks again. Either may be NULL.
	 */
	int (*begin_writing)(void *context);
	void (*end_writing)(void *context);
	void *context;
	/* A multiple of HBS_FLASH_UNIT, and at least HBS_STORE_RECORD_SIZE. */
	size_t bank_size;
};

#ifdef __cplusplus
}
#endif

#endif /* HBS_FLASH_H */
