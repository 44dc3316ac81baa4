/*
 * The bootloader's memcpy(). The linker puts it in the place of the C library's.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stddef.h>
#include <stdint.h>

/* These are copied one by one, since assigning the whole could compile to a call of memcpy(). */
struct __attribute__((may_alias)) words {
	uint32_t word[4];
};

void *hbs_mcuboot_copy(void *restrict to, const void *restrict from, size_t size)
{
	uint8_t *out = to;
	const uint8_t *in = from;

	if (((uintptr_t)out | (uintptr_t)in) % sizeof(uint32_t) == 0) {
		for (; size >= sizeof(struct words); size -= sizeof(struct words)) {
			const struct words *source = (const struct words *)in;
			struct words *target = (struct words *)out;
			uint32_t first = source->word[0];
			uint32_t second = source->word[1];
			uint32_t third = source->word[2];
			uint32_t fourth = source->word[3];

			target->word[0] = first;
			target->word[1] = second;
			target->word[2] = third;
			target->word[3] = fourth;
			in += sizeof(struct words);
			out += sizeof(struct words);
		}
	}
	while (size-- > 0) {
		*out++ = *in++;
	}
	return to;
}
