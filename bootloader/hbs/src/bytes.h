/*
 * Byte strings at any alignment, on a CPU of either byte order, with no C library.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_BYTES_H
#define HBS_BYTES_H

#include "backend.h"

/* At -Os, compilers do not turn four byte accesses into one, so say it outright where it pays. */
HBS_INLINE uint32_t hbs_load_be32(const uint8_t bytes[4])
{
#if HBS_WORD_ACCESS
	uint32_t word;

	__builtin_memcpy(&word, bytes, 4);
	return __builtin_bswap32(word);
#else
	return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 |
	       bytes[3];
#endif
}

HBS_INLINE void hbs_store_be32(uint8_t bytes[4], uint32_t word)
{
#if HBS_WORD_ACCESS
	word = __builtin_bswap32(word);
	__builtin_memcpy(bytes, &word, 4);
#else
	bytes[0] = (uint8_t)(word >> 24);
	bytes[1] = (uint8_t)(word >> 16);
	bytes[2] = (uint8_t)(word >> 8);
	bytes[3] = (uint8_t)word;
#endif
}

HBS_INLINE void hbs_store_be16(uint8_t bytes[2], uint32_t value)
{
	bytes[0] = (uint8_t)(value >> 8);
	bytes[1] = (uint8_t)value;
}

HBS_INLINE uint32_t hbs_load_le16(const uint8_t bytes[2])
{
	return bytes[0] | (uint32_t)bytes[1] << 8;
}

HBS_INLINE uint32_t hbs_load_le32(const uint8_t bytes[4])
{
	return hbs_load_le16(bytes) | hbs_load_le16(bytes + 2) << 16;
}

/* `to` and `from` do not overlap. */
void hbs_copy(uint8_t *to, const uint8_t *from, size_t size);
void hbs_zero(uint8_t *bytes, size_t size);

/* Write `count` words as big-endian bytes. The count is even, and not zero. */
void hbs_store_words(uint8_t *bytes, const uint32_t *words, size_t count);

/* The `read` of a struct hbs_source whose `context` points to bytes in memory. */
int hbs_read_memory(void *context, size_t offset, void *out, size_t size);

#endif /* HBS_BYTES_H */
