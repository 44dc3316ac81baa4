/*
 * The models of unknown memory and storage.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "contracts.h"

size_t piece_size;
char one_byte;

uint8_t *any_bytes(size_t size)
{
	uint8_t *bytes = malloc(size);

	scramble(bytes, size);
	return bytes;
}

/*
 * reader.c calls this in place of hbs_zero(). Eva cannot relate a length to how much of a buffer is
 * initialised, so it follows each length on its own, until the next hash resets piece_size.
 */
void zero_each_size(uint8_t *out, size_t size)
{
	/*@ split size; */
	piece_size = size;
	hbs_zero(out, size);
	/*@ merge size; */
}

/* image.c calls this in place of hbs_read(), for the same reason. */
void read_each_size(struct hbs_check *check, uint8_t *out, size_t size)
{
	/*@ split size; */
	piece_size = size;
	hbs_read(check, out, size);
	/*@ merge size; */
}

int read_anything(void *context, size_t offset, void *out, size_t size)
{
	(void)context;
	(void)offset;
	if (any_size(0, 1)) {
		piece_size = SIZE_MAX;
		return -1;
	}
	zero_each_size(out, size); /* the contract of hbs_zero() promises no value */
	return 0;
}

struct hbs_source any_source(void)
{
	return (struct hbs_source){read_anything, NULL, any_size(0, SIZE_MAX),
				   any_size(0, SIZE_MAX)};
}
