/*
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HOSTILE_H
#define HOSTILE_H

#include <stdint.h>

#include <zephyr/device.h>

/* A table of these ends with one that has no name. */
struct command {
	const char *name;
	uint32_t (*run)(uint32_t first, uint32_t second);
};

/* Each returns the vendor's status, which is 0 for success, or else the value that it reads. */
extern const struct command vendor_commands[];

/* Runs commands until it reads a tilde, which it returns. */
unsigned char hostile_serve(const struct device *console);

#endif /* HOSTILE_H */
