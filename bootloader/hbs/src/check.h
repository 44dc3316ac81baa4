/*
 * A verification in progress: the input that is left, and the verdict so far.
 *
 * Errors are sticky. After the first, reads yield zeros and nothing can accept, so the schemes run
 * straight through with no error paths of their own.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_CHECK_H
#define HBS_CHECK_H

#include <hbs/hbs.h>

#include "hash.h"

/* The verdict while nothing has failed and nothing has been accepted. */
#define HBS_UNDECIDED 0xAAAAAAAAU

struct hbs_check {
	const struct hbs_source *source;
	size_t position;
	size_t left;
	volatile hbs_result verdict;
#ifdef HBS_TRUST
	/* The bytes of the listed key that verifies, and two copies of its leaf: see list.c. */
	const uint8_t *signer;
	volatile uint64_t leaf[2];
#endif
};

/* What is signed: the bytes of `source`, then `counter` unless that is NULL. */
struct hbs_message {
	const struct hbs_source *source;
	const uint8_t *counter;
};

/* Reading (reader.c) */

/* Move past `size` bytes without reading them. */
void hbs_skip(struct hbs_check *check, size_t size);
void hbs_read(struct hbs_check *check, uint8_t *out, size_t size);
uint32_t hbs_read_be32(struct hbs_check *check);

/* Feed the message to `hash`, through `buffer`. */
#define HBS_MESSAGE_CHUNK 32
void hbs_hash_message(struct hbs_check *check, struct hbs_hash *hash,
		      const struct hbs_message *message, uint8_t buffer[HBS_MESSAGE_CHUNK]);

/* Noting the leaf, which only a build with trust lists does (list.c) */

void hbs_extend_leaf(volatile uint64_t *leaf, uint32_t number, unsigned int height);

/* The signature uses leaf `number` of a tree of this height, below any trees noted before. */
HBS_INLINE void hbs_note_level(struct hbs_check *check, uint32_t number,
			       const volatile uint8_t *height)
{
#ifdef HBS_TRUST
	hbs_extend_leaf(&check->leaf[0], number, *height);
	hbs_extend_leaf(&check->leaf[1], number, *height);
#else
	(void)check, (void)number, (void)height;
#endif
}

/* The signature uses this leaf of the whole key. */
HBS_INLINE void hbs_note_leaf(struct hbs_check *check, uint64_t leaf)
{
#ifdef HBS_TRUST
	check->leaf[0] = leaf;
	check->leaf[1] = leaf;
#else
	(void)check, (void)leaf;
#endif
}

/* Deciding (verdict.c) */

void hbs_open(struct hbs_check *check, const struct hbs_source *source);
void hbs_refuse(struct hbs_check *check, unsigned int error_byte);

HBS_INLINE void hbs_begin(struct hbs_check *check, const struct hbs_source *source)
{
	check->verdict = HBS_UNDECIDED; /* and again in hbs_open(): see verdict.c */
#ifdef HBS_TRUST
	check->leaf[0] = 0; /* hbs_open() clears the other copy, so that they share no register */
#endif
	hbs_open(check, source);
}

/* Refuse with `error`, unless an earlier error stands. */
HBS_INLINE void hbs_fail(struct hbs_check *check, hbs_result error)
{
	hbs_refuse(check, error & 0xff);
}

HBS_INLINE bool hbs_failed(const struct hbs_check *check)
{
	return check->verdict != HBS_UNDECIDED;
}

bool hbs_equal(const uint8_t *a, const uint8_t *b, size_t size);

/* Refuse unless the roots are equal, and say whether they are. */
bool hbs_compare_roots(struct hbs_check *check, const uint8_t *root, const uint8_t *trusted,
		       size_t n);

/* The same for an upper HSS level. Stop if this is false, and also if the check has failed. */
HBS_INLINE bool hbs_require_root(struct hbs_check *check, const uint8_t *root,
				 const uint8_t *trusted, size_t n)
{
	bool first = hbs_compare_roots(check, root, trusted, n); /* twice: see verdict.c */
	bool second = hbs_compare_roots(check, trusted, root, n);

	return first && second;
}

/* Accept if nothing failed, no input is left, and `root` is the trusted one. Erases `root`. */
void hbs_decide(struct hbs_check *check, uint8_t *root, const uint8_t *trusted, size_t n);

/* The only way that a result leaves the library. */
hbs_result hbs_verdict(const struct hbs_check *check);

HBS_INLINE hbs_result hbs_end(const struct hbs_check *check)
{
	(void)hbs_verdict(check); /* twice on purpose: see verdict.c */
	return hbs_verdict(check);
}

#endif /* HBS_CHECK_H */
