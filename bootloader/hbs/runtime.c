/*
 * The two functions that a compiler may call even in freestanding code. Only a program with no
 * C library links this file, so it lies outside src.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "bytes.h"

__attribute__((used)) void *memcpy(void *to, const void *from, size_t size)
{
	hbs_copy(to, from, size);
	return to;
}

__attribute__((used)) void *memset(void *bytes, int value, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		((volatile uint8_t *)bytes)[i] = (uint8_t)value;
	}
	return bytes;
}
