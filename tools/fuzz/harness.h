/*
 * What the fuzz targets share: the genuine signatures, and a storage that watches its reader.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <stdbool.h>

#include <hbs/hbs.h>

#define MAX_GENUINE 32

#define REQUIRE(condition) require(condition, #condition)
void require(bool holds, const char *text);

struct bytes {
	const uint8_t *data;
	size_t size;
};

bool same(struct bytes a, struct bytes b);

/* Remove up to `size` bytes from the front of `rest`, and return them. */
struct bytes take(struct bytes *rest, size_t size);

/* Take a little-endian number. Missing bytes count as zero. */
size_t take_number(struct bytes *rest, size_t size);

/* A copy on the heap, so that ASan sees one byte too far. The caller frees it. */
uint8_t *exact_copy(struct bytes bytes);

/* The one signature that keys[i] has made. seeds.py writes them; $HBS_GENUINE names the file. */
struct genuine {
	struct bytes key_hash;
	struct bytes content;
	struct bytes counter;
	struct bytes signature;
};

extern struct hbs_key keys[MAX_GENUINE];
extern struct genuine genuine[MAX_GENUINE];
extern size_t genuine_count;

/* Aborts on a read out of range, on a byte read twice, and on a read after one that failed. */
struct storage {
	struct hbs_source source;
	struct bytes bytes;
	bool *seen;
	size_t unread;
	size_t reads_until_failure;
	bool failed;
};

/* The read with the number `failing_read`, counted from 1, fails. With 0, none does. */
void open_storage(struct storage *storage, struct bytes bytes, size_t failing_read);

/* Requires that `result` is one of hbs.h, and that it refuses if a read failed. */
void close_storage(struct storage *storage, hbs_result result);

#endif /* FUZZ_HARNESS_H */
