/*
 * The parameter sets of LMS: RFC 8554, 4.1 and 5.1, and SP 800-208, 4. A build holds only the
 * rows of its suites.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "lms.h"

#if HBS_LMS_TREES

struct type {
	uint8_t code;
	uint8_t suite;
	uint8_t parameter; /* w of an LM-OTS type, h of an LMS type */
};

static const struct type lmots_types[] = {
#if HBS_LMS_TREES & HBS_SHA2_N32
	{0x01, HBS_SHA2_N32, 1}, /* LMOTS_SHA256_N32_W1 */
	{0x02, HBS_SHA2_N32, 2}, /* LMOTS_SHA256_N32_W2 */
	{0x03, HBS_SHA2_N32, 4}, /* LMOTS_SHA256_N32_W4 */
	{0x04, HBS_SHA2_N32, 8}, /* LMOTS_SHA256_N32_W8 */
#endif
#if HBS_LMS_TREES & HBS_SHA2_N24
	{0x05, HBS_SHA2_N24, 1}, /* LMOTS_SHA256_N24_W1 */
	{0x06, HBS_SHA2_N24, 2}, /* LMOTS_SHA256_N24_W2 */
	{0x07, HBS_SHA2_N24, 4}, /* LMOTS_SHA256_N24_W4 */
	{0x08, HBS_SHA2_N24, 8}, /* LMOTS_SHA256_N24_W8 */
#endif
#if HBS_LMS_TREES & HBS_SHAKE256_N32
	{0x09, HBS_SHAKE256_N32, 1}, /* LMOTS_SHAKE_N32_W1 */
	{0x0A, HBS_SHAKE256_N32, 2}, /* LMOTS_SHAKE_N32_W2 */
	{0x0B, HBS_SHAKE256_N32, 4}, /* LMOTS_SHAKE_N32_W4 */
	{0x0C, HBS_SHAKE256_N32, 8}, /* LMOTS_SHAKE_N32_W8 */
#endif
#if HBS_LMS_TREES & HBS_SHAKE256_N24
	{0x0D, HBS_SHAKE256_N24, 1}, /* LMOTS_SHAKE_N24_W1 */
	{0x0E, HBS_SHAKE256_N24, 2}, /* LMOTS_SHAKE_N24_W2 */
	{0x0F, HBS_SHAKE256_N24, 4}, /* LMOTS_SHAKE_N24_W4 */
	{0x10, HBS_SHAKE256_N24, 8}, /* LMOTS_SHAKE_N24_W8 */
#endif
};

static const struct type lms_types[] = {
#if HBS_LMS_TREES & HBS_SHA2_N32
	{0x05, HBS_SHA2_N32, 5},  /* LMS_SHA256_M32_H5 */
	{0x06, HBS_SHA2_N32, 10}, /* LMS_SHA256_M32_H10 */
	{0x07, HBS_SHA2_N32, 15}, /* LMS_SHA256_M32_H15 */
	{0x08, HBS_SHA2_N32, 20}, /* LMS_SHA256_M32_H20 */
	{0x09, HBS_SHA2_N32, 25}, /* LMS_SHA256_M32_H25 */
#endif
#if HBS_LMS_TREES & HBS_SHA2_N24
	{0x0A, HBS_SHA2_N24, 5},  /* LMS_SHA256_M24_H5 */
	{0x0B, HBS_SHA2_N24, 10}, /* LMS_SHA256_M24_H10 */
	{0x0C, HBS_SHA2_N24, 15}, /* LMS_SHA256_M24_H15 */
	{0x0D, HBS_SHA2_N24, 20}, /* LMS_SHA256_M24_H20 */
	{0x0E, HBS_SHA2_N24, 25}, /* LMS_SHA256_M24_H25 */
#endif
#if HBS_LMS_TREES & HBS_SHAKE256_N32
	{0x0F, HBS_SHAKE256_N32, 5},  /* LMS_SHAKE_M32_H5 */
	{0x10, HBS_SHAKE256_N32, 10}, /* LMS_SHAKE_M32_H10 */
	{0x11, HBS_SHAKE256_N32, 15}, /* LMS_SHAKE_M32_H15 */
	{0x12, HBS_SHAKE256_N32, 20}, /* LMS_SHAKE_M32_H20 */
	{0x13, HBS_SHAKE256_N32, 25}, /* LMS_SHAKE_M32_H25 */
#endif
#if HBS_LMS_TREES & HBS_SHAKE256_N24
	{0x14, HBS_SHAKE256_N24, 5},  /* LMS_SHAKE_M24_H5 */
	{0x15, HBS_SHAKE256_N24, 10}, /* LMS_SHAKE_M24_H10 */
	{0x16, HBS_SHAKE256_N24, 15}, /* LMS_SHAKE_M24_H15 */
	{0x17, HBS_SHAKE256_N24, 20}, /* LMS_SHAKE_M24_H20 */
	{0x18, HBS_SHAKE256_N24, 25}, /* LMS_SHAKE_M24_H25 */
#endif
};

static const struct type *find_type(const uint8_t *code, const struct type *types, size_t count)
{
	for (; count > 0; count--, types++) {
		if (types->code == hbs_load_be32(code)) {
			return types;
		}
	}
	return NULL;
}

bool hbs_lms_open(struct hbs_lms_tree *tree, const uint8_t *key, size_t size, unsigned int suites)
{
	if (size < HBS_LMS_KEY_ROOT) {
		return false;
	}

	const struct type *lms = find_type(key, lms_types, HBS_COUNT(lms_types));

	if (lms == NULL) {
		return false;
	}
	tree->key = key;
	tree->suite = lms->suite;
	tree->height = lms->parameter;

	const struct type *lmots =
		find_type(key + HBS_LMS_KEY_OTS_TYPE, lmots_types, HBS_COUNT(lmots_types));

	/* SP 800-208 has a tree and its one-time keys use one hash function. */
	if (lmots == NULL || (tree->suite & lmots->suite & suites) == 0) {
		return false;
	}
	tree->w = lmots->parameter;
	return size == HBS_LMS_KEY_ROOT + hbs_lms_n(tree);
}

#endif
