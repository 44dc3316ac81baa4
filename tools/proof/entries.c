/*
 * The public functions, on any input, as far as their call of hbs_check_signature().
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "contracts.h"

/* The longest public key, that of XMSS with n = 64. */
#define LONGEST_KEY 132

static struct hbs_key any_key(size_t size)
{
	uint16_t scheme = (uint16_t)any_size(0, UINT16_MAX);
	const uint8_t *bytes = any_bytes(size);

	return (struct hbs_key){scheme, (uint16_t)size, bytes, NULL};
}

void prove_verify(size_t tuned)
{
	const struct hbs_key key = any_key(LONGEST_KEY);
	const struct hbs_source message = any_source();
	const struct hbs_source signature = any_source();

	(void)hbs_verify(&key, &message, tuned ? any_bytes(HBS_COUNTER_SIZE) : NULL, &signature);
}

/* Tables of none to all of these, which have each size that a public key can have. */
static const uint8_t key_sizes[] = {32, 48, 52, 56, 60, 64, 68, LONGEST_KEY};

static size_t any_table(struct hbs_key keys[sizeof(key_sizes)])
{
	/*@ loop unroll sizeof(key_sizes); */
	for (size_t i = 0; i < sizeof(key_sizes); i++) {
		keys[i] = any_key(key_sizes[i]);
	}
	return any_size(0, sizeof(key_sizes));
}

void prove_image_check(size_t only_case)
{
	struct hbs_key keys[sizeof(key_sizes)];
	size_t key_count = any_table(keys);
	const struct hbs_source tlvs = any_source();

	(void)only_case;
	(void)hbs_image_check(keys, key_count, any_bytes(HBS_DIGEST_SIZE), &tlvs);
}

void prove_image_verify(size_t only_case)
{
	struct hbs_key keys[sizeof(key_sizes)];
	size_t key_count = any_table(keys);
	const struct hbs_source image = any_source();

	(void)only_case;
	(void)hbs_image_verify(keys, key_count, &image);
}
