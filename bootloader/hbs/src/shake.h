/*
 * SHAKE128 and SHAKE256 (FIPS 202), for outputs of up to one block.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_SHAKE_H
#define HBS_SHAKE_H

#include <stddef.h>
#include <stdint.h>

/* In bytes: the 1600 bits of the state less the capacity (6.2). */
#define HBS_SHAKE128_RATE ((1600 - 256) / 8)
#define HBS_SHAKE256_RATE ((1600 - 512) / 8)

struct hbs_shake {
	uint64_t lanes[25];
	size_t rate;
	size_t used;
};

void hbs_shake_init(struct hbs_shake *hash, size_t rate);
void hbs_shake_update(struct hbs_shake *hash, const uint8_t *data, size_t size);

/* Write the first `size` bytes of the output, up to the rate. */
void hbs_shake_final(struct hbs_shake *hash, uint8_t *out, size_t size);

#endif /* HBS_SHAKE_H */
