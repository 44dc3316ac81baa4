/*
 * One LMS tree (RFC 8554, RFC 9858), as both LMS and HSS use it.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_LMS_H
#define HBS_LMS_H

#include "check.h"
#include "winternitz.h"

/* A public key is the LMS type, the LM-OTS type, the identifier I and the root (5.3). */
#define HBS_LMS_TYPE_SIZE    4
#define HBS_LMS_I_SIZE       16
#define HBS_LMS_MAX_N        32
#define HBS_LMS_KEY_OTS_TYPE HBS_LMS_TYPE_SIZE
#define HBS_LMS_KEY_I        (HBS_LMS_KEY_OTS_TYPE + HBS_LMS_TYPE_SIZE)
#define HBS_LMS_KEY_ROOT     (HBS_LMS_KEY_I + HBS_LMS_I_SIZE)

struct hbs_lms_tree {
	const uint8_t *key;
	uint8_t suite;
	uint8_t height;
	uint8_t w;
	/* The digits of the message, then each node in turn up to the root. */
	uint8_t node[HBS_LMS_MAX_N + HBS_CHECKSUM_SIZE];
};

HBS_INLINE size_t hbs_lms_n(const struct hbs_lms_tree *tree)
{
	return hbs_suite_n(HBS_LMS_TREES, tree->suite);
}

/* Take the parameters from a public key. False if it is malformed or not of one of `suites`. */
bool hbs_lms_open(struct hbs_lms_tree *tree, const uint8_t *key, size_t size, unsigned int suites);

/* Read one signature, and leave the root that it implies in `tree->node` (Algorithm 6a). */
void hbs_lms_root(struct hbs_check *check, struct hbs_lms_tree *tree,
		  const struct hbs_message *message);

#endif /* HBS_LMS_H */
