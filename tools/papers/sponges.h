/*
 * The two lightweight hashes of "LMS vs XMSS": a sponge over Keccak-p[800], and Gimli-Hash.
 * Both pad as SHAKE does. The words are little-endian, as the Cortex-M4 is.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_PAPERS_SPONGES_H
#define HBS_PAPERS_SPONGES_H

#include <stddef.h>
#include <stdint.h>

struct sponge {
	uint32_t words[25];
	/* In bytes, and a multiple of 4. */
	size_t rate;
	size_t used;
	/* The rounds of Keccak-p[800], an even number; or 0 for Gimli. */
	int rounds;
};

void keccak_800(uint32_t state[25], int rounds);

void sponge_init(struct sponge *sponge, size_t rate, int rounds);
void sponge_update(struct sponge *sponge, const uint8_t *data, size_t size);
void sponge_final(struct sponge *sponge, uint8_t out[32]);

#endif /* HBS_PAPERS_SPONGES_H */
