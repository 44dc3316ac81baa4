/*
 * A driver for an imaginary hash engine, whose registers the test emulates.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/sha256.h>

struct engine {
	uint32_t *state;
	const uint8_t *blocks;
	size_t count; /* writing this runs the engine */
	int failed;
};

#define ENGINE ((volatile struct engine *)0x40000000)

int hbs_sha256_engine(uint32_t state[8], const uint8_t *blocks, size_t count)
{
	ENGINE->state = state;
	ENGINE->blocks = blocks;
	__asm__ volatile("dsb" ::: "memory");
	ENGINE->count = count;
	__asm__ volatile("dsb" ::: "memory");
	return ENGINE->failed;
}

#ifdef HBS_EXTERNAL_SHA256
void hbs_sha256_blocks(uint32_t state[8], const uint8_t *blocks, size_t count)
{
	if (hbs_sha256_engine(state, blocks, count) != 0) {
		__builtin_trap();
	}
}
#endif
