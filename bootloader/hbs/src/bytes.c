/*
 * Byte strings. A back end may have faster forms of the loops.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "bytes.h"

#ifndef HBS_ARCH_BYTES

void hbs_copy(uint8_t *to, const uint8_t *from, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		to[i] = from[i];
	}
}

void hbs_zero(uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		bytes[i] = 0;
	}
}

void hbs_store_words(uint8_t *bytes, const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		hbs_store_be32(bytes + 4 * i, words[i]);
	}
}

#endif

int hbs_read_memory(void *context, size_t offset, void *out, size_t size)
{
	hbs_copy(out, (const uint8_t *)context + offset, size);
	return 0;
}
