/*
 * An engine for whole messages that fails every third call, and spoils the digest when it does.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/sha256.h>

unsigned int engine_calls;

int hbs_sha256_message(uint8_t digest[HBS_SHA256_SIZE], const uint8_t *message, size_t size)
{
	struct hbs_sha256 hash;
	int fails = ++engine_calls % 3 == 0;

	hbs_sha256_init(&hash);
	hbs_sha256_update(&hash, message, fails ? 0 : size);
	hbs_sha256_final(&hash, digest);
	return fails;
}
