/*
 * A RISC-V Linux process that reads one call from its input, makes it, and writes it back with the
 * result in place of the first argument. user_mode.py is the other side.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdint.h>

/* Linux's system calls. */
#define READ  63
#define WRITE 64
#define EXIT  93

struct call {
	uint32_t (*function)(uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
			     uint32_t);
	uint32_t arguments[8];
	uint8_t memory[63 * 1024];
} call;

static long system_call(long number, long file, void *bytes, long size)
{
	register long a0 __asm__("a0") = file;
	register void *a1 __asm__("a1") = bytes;
	register long a2 __asm__("a2") = size;
	register long a7 __asm__("a7") = number;

	__asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
	return a0;
}

/* Returns the bytes that were moved before the file, or `size`, ended. */
static long transfer(long number, long file, long size)
{
	long done = 0;
	long moved;

	while ((moved = system_call(number, file, (uint8_t *)&call + done, size - done)) > 0) {
		done += moved;
	}
	return done;
}

void serve_one_call(void)
{
	const uint32_t *a = call.arguments;
	long size = transfer(READ, 0, sizeof(call));

	if (size == sizeof(call)) {
		system_call(EXIT, 1, 0, 0); /* the request may not have fitted */
	}
	call.arguments[0] = call.function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
	transfer(WRITE, 1, size);
	system_call(EXIT, 0, 0, 0);
}
