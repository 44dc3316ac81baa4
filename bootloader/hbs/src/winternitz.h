/*
 * Winternitz digits and their checksum, which every scheme here encodes alike
 * (RFC 8554, 4.4; RFC 8391, 3.1.5; FIPS 205, 5.2). A digit has `lg_w` bits: 1, 2, 4 or 8.
 * That is what RFC 8554 calls w, while the w of the other two is 2^lg_w.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_WINTERNITZ_H
#define HBS_WINTERNITZ_H

#include "bytes.h"

#define HBS_CHECKSUM_SIZE 2

HBS_INLINE unsigned int hbs_digit(const uint8_t *digits, size_t i, unsigned int lg_w)
{
	size_t bit = i * lg_w;

	return (unsigned int)digits[bit / 8] >> (8 - lg_w - bit % 8) & ((1U << lg_w) - 1);
}

/* The number of chains that sign `n` bytes and their checksum. */
HBS_INLINE size_t hbs_chain_count(size_t n, unsigned int lg_w)
{
	size_t count = 8 * n / lg_w;

	for (size_t largest = count * ((1U << lg_w) - 1); largest > 0; largest >>= lg_w) {
		count++;
	}
	return count;
}

/* Append the checksum to the `n` bytes of `digits`, and return hbs_chain_count(). */
HBS_INLINE size_t hbs_append_checksum(uint8_t *digits, size_t n, unsigned int lg_w)
{
	size_t chains = hbs_chain_count(n, lg_w);
	uint32_t sum = 0;

	for (size_t i = 0; i < n; i++) {
		/* What a digit lacks of the largest is its complement. */
		for (uint32_t rest = digits[i] ^ 0xffU; rest > 0; rest >>= lg_w) {
			sum += rest & ((1U << lg_w) - 1);
		}
	}
	hbs_store_be16(digits + n, sum << (8 * (n + HBS_CHECKSUM_SIZE) - chains * lg_w));
	return chains;
}

#endif /* HBS_WINTERNITZ_H */
