/*
 * The public functions, on any input, as far as their call of hbs_check_signature().
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/boot.h>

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

static const uint8_t *any_header_or_null(void)
{
	const uint8_t *header = any_bytes(HBS_HEADER_SIZE);

	return any_size(0, 1) ? header : NULL;
}

static struct hbs_permit *any_permit(size_t present)
{
	return present ? (struct hbs_permit *)any_bytes(sizeof(struct hbs_permit)) : NULL;
}

void prove_boot_check(size_t with_permit)
{
	struct hbs_key keys[sizeof(key_sizes)];
	size_t key_count = any_table(keys);
	struct hbs_candidate candidate;

	scramble((uint8_t *)&candidate, sizeof(candidate));
	candidate.location.header = any_bytes(HBS_HEADER_SIZE);
	candidate.digest = any_bytes(HBS_DIGEST_SIZE);
	candidate.hashed_header = any_header_or_null();
	candidate.tlvs = any_source();
	(void)hbs_boot_check(keys, key_count, &candidate, any_permit(with_permit));
}

void prove_may_jump(size_t with_permit)
{
	struct hbs_location target;

	scramble((uint8_t *)&target, sizeof(target));
	target.header = any_header_or_null();
	(void)hbs_boot_may_jump(any_permit(with_permit), &target);

	const char *text = hbs_result_text((hbs_result)any_size(0, UINT32_MAX));

	/*@ assert \valid_read(text); */
	(void)text;
}
