/*
 * Lets an engine hash only after it has passed a known-answer test, and only until it first fails.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/engine.h>

#define TEST_SIZE 192

static enum {
	CLOSED,
	WORKING,
	FAILED,
} state;

/*
 * The test hashes this many of the bytes 0, 1, 2 and so on, and each digest replaces the first of
 * them. The sizes are those of LMS's chain steps, and end at each byte of a word and of whole
 * blocks.
 */
static const uint8_t test_sizes[] = {55, 47, 64, 65, 130, TEST_SIZE};
static const uint8_t known_answer[HBS_SHA256_SIZE] = {
	0x71, 0xd5, 0x7e, 0x82, 0x15, 0x8b, 0x40, 0x10, 0xa5, 0x46, 0x4b,
	0x74, 0x76, 0xe9, 0x6f, 0x83, 0xd0, 0xcd, 0xc4, 0xa3, 0x95, 0x5b,
	0x49, 0x1c, 0x42, 0x21, 0xf2, 0x1b, 0xc8, 0x98, 0xe1, 0x41,
};

static bool passes_test(void)
{
	uint8_t message[TEST_SIZE];
	uint8_t digest[HBS_SHA256_SIZE] = {0};
	unsigned int difference = 0;

	for (size_t i = 0; i < sizeof(message); i++) {
		message[i] = (uint8_t)i;
	}
	for (size_t round = 0; round < sizeof(test_sizes); round++) {
		if (!hbs_engine_hash(digest, message, test_sizes[round])) {
			return false;
		}
		for (size_t i = 0; i < sizeof(digest); i++) {
			message[i] = digest[i];
		}
	}
	for (size_t i = 0; i < sizeof(digest); i++) {
		difference |= digest[i] ^ known_answer[i];
	}
	return difference == 0;
}

static void give_up(void)
{
	state = FAILED;
	hbs_engine_close();
}

int hbs_sha256_message(uint8_t digest[HBS_SHA256_SIZE], const uint8_t *message, size_t size)
{
	if (state == CLOSED) {
		if (hbs_engine_open() && passes_test()) {
			state = WORKING;
		} else {
			give_up();
		}
	}
	if (state != WORKING || size == 0) {
		return -1;
	}
	if (!hbs_engine_hash(digest, message, size)) {
		give_up();
		return -1;
	}
	return 0;
}

bool hbs_engine_release(void)
{
	if (state == WORKING) {
		state = CLOSED;
		hbs_engine_close();
	}
	return state != FAILED;
}
