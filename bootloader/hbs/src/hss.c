/*
 * HSS (RFC 8554, 6.3). All levels share one hash function and n, as SP 800-208 requires.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "lms.h"
#include "schemes.h"

#if HBS_HSS_SUITES

#define MAX_LEVELS   8
#define LEVELS_SIZE  4
#define MAX_KEY_SIZE (HBS_LMS_KEY_ROOT + HBS_LMS_MAX_N)

/* q, two type codes, the randomiser, the chains and the path (5.4). */
static size_t signature_size(const struct hbs_lms_tree *tree)
{
	size_t n = hbs_lms_n(tree);

	return sizeof(uint32_t) + 2 * HBS_LMS_TYPE_SIZE +
	       n * (1 + hbs_chain_count(n, tree->w) + tree->height);
}

/* Read the public key of the level below `tree`, and check the signature over it. */
static bool read_signed_key(struct hbs_check *check, struct hbs_lms_tree *tree, uint8_t *lower,
			    size_t size)
{
	const struct hbs_source source = {hbs_read_memory, lower, 0, size};
	const struct hbs_message message = {&source, NULL};
	size_t position = check->position;
	size_t left = check->left;

	/* The key follows its signature but is hashed first, so read ahead and come back. */
	hbs_skip(check, signature_size(tree));
	hbs_read(check, lower, size);
	check->position = position;
	check->left = left;

	hbs_lms_root(check, tree, &message);
	hbs_skip(check, size);
	return hbs_require_root(check, tree->node, tree->key + HBS_LMS_KEY_ROOT, hbs_lms_n(tree));
}

static bool has_types(const uint8_t *lms_key, const uint8_t types[2])
{
	return hbs_load_be32(lms_key) == types[0] &&
	       hbs_load_be32(lms_key + HBS_LMS_KEY_OTS_TYPE) == types[1];
}

void hbs_hss_check(struct hbs_check *check, const struct hbs_key *key,
		   const struct hbs_message *message)
{
	uint32_t levels = key->size >= LEVELS_SIZE ? hbs_load_be32(key->bytes) : 0;
	size_t size = (size_t)key->size - LEVELS_SIZE;
	uint8_t keys[2][MAX_KEY_SIZE];
	struct hbs_lms_tree tree;

	if (levels < 1 || levels > MAX_LEVELS || size > MAX_KEY_SIZE ||
	    !hbs_lms_open(&tree, key->bytes + LEVELS_SIZE, size, HBS_HSS_SUITES)) {
		hbs_fail(check, HBS_ERROR_KEY);
		return;
	}
	if (hbs_read_be32(check) != levels - 1) {
		hbs_fail(check, HBS_ERROR_SIGNATURE);
	}
	for (size_t level = 0; level + 1 < levels; level++) {
		uint8_t *lower = keys[level % 2];

		if (!read_signed_key(check, &tree, lower, size) || hbs_failed(check) ||
		    (key->parameters != NULL && !has_types(lower, key->parameters + 2 * level)) ||
		    !hbs_lms_open(&tree, lower, size, tree.suite)) {
			hbs_fail(check, HBS_ERROR_SIGNATURE);
			return;
		}
	}
	hbs_lms_root(check, &tree, message);
	hbs_decide(check, tree.node, tree.key + HBS_LMS_KEY_ROOT, hbs_lms_n(&tree));
}

#endif
