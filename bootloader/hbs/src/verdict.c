/*
 * The verdict, and its hardening against glitches. Whatever is done twice here is meant to be.
 *
 * The aim is that skipping any one instruction cannot turn a forgery into HBS_OK:
 *
 * - No code loads HBS_OK as a result. It arises only as HBS_UNDECIDED with two masks applied,
 *   each after a comparison of its own. An earlier error spoils the sum even if its branch is
 *   skipped.
 * - The schemes return no status. They hash their way to a root, so a skipped step gives a wrong
 *   root. They never read the signature into the buffer that holds the root.
 * - The stack may hold the verdict and the root of an earlier, genuine image. So the verdict is
 *   first set and then masked, and either alone rules out HBS_OK. The root is erased after use.
 * - A register may hold HBS_OK, from the caller or from the image. So an error travels as one
 *   byte and is then repeated, which cannot give HBS_OK, and the result is fetched twice.
 * - A read that goes astray may overwrite the verdict with bytes of the image. So every refusal
 *   ends in hbs_refuse(), which rebuilds even a standing error from its low byte.
 * - A glitch in that rebuilding may clear the error. So an upper HSS level that fails also stops
 *   the verification by its return value.
 *
 * The verdict is volatile and the helpers are opaque, so that neither the optimiser nor LTO can
 * merge the pairs. A pair that one skipped call would drop whole is inline, in check.h.
 * `make glitch` tests the outcome.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/trust.h>

#include "check.h"

#define FIRST_MASK  0x5A0FC369U
#define SECOND_MASK (HBS_OK ^ HBS_UNDECIDED ^ FIRST_MASK)

#define REPEAT(byte)      (0x01010101U * (0xffU & (byte)))
#define IS_REPEATED(word) ((word) == REPEAT(word))

#if IS_REPEATED(HBS_OK) || IS_REPEATED(HBS_OK ^ FIRST_MASK) || IS_REPEATED(HBS_OK ^ SECOND_MASK)
#error "An error must not be HBS_OK, or one mask away from it"
#endif
#if !IS_REPEATED(HBS_ERROR_SIGNATURE) || !IS_REPEATED(HBS_ERROR_KEY) ||                            \
	!IS_REPEATED(HBS_ERROR_FORMAT) || !IS_REPEATED(HBS_ERROR_DIGEST) ||                        \
	!IS_REPEATED(HBS_ERROR_READ) || !IS_REPEATED(HBS_ERROR_LOADER) ||                          \
	!IS_REPEATED(HBS_ERROR_SLOT) || !IS_REPEATED(HBS_ERROR_HEADER) ||                          \
	!IS_REPEATED(HBS_ERROR_JUMP) || !IS_REPEATED(HBS_ERROR_REVOKED) ||                         \
	!IS_REPEATED(HBS_ERROR_RIGHTS) || !IS_REPEATED(HBS_ERROR_ROLE) ||                          \
	!IS_REPEATED(HBS_ERROR_STORE) || !IS_REPEATED(HBS_ERROR_LIST) ||                           \
	!IS_REPEATED(HBS_ERROR_SERIAL) || !IS_REPEATED(HBS_ERROR_PRODUCT) ||                       \
	!IS_REPEATED(HBS_ERROR_LOCKOUT)
#error "An error must be its own low byte, repeated"
#endif
#if (HBS_OK & HBS_UNDECIDED) == HBS_OK
#error "Masking with HBS_UNDECIDED must rule out HBS_OK"
#endif

/* No root is shorter, so a glitched length cannot make a comparison trivial. */
#define SHORTEST_ROOT 16

HBS_OPAQUE void hbs_open(struct hbs_check *check, const struct hbs_source *source)
{
	check->verdict &= HBS_UNDECIDED;
	check->source = source;
	check->position = source->offset;
	check->left = source->size;
#ifdef HBS_TRUST
	check->signer = NULL;
	check->leaf[1] = 0;
#endif
}

HBS_OPAQUE void hbs_refuse(struct hbs_check *check, unsigned int error_byte)
{
	hbs_result earlier = check->verdict;

	check->verdict = REPEAT(earlier == HBS_UNDECIDED ? error_byte : earlier);
}

HBS_OPAQUE bool hbs_equal(const uint8_t *a, const uint8_t *b, size_t size)
{
	const volatile uint8_t *left = a;
	size_t i = 0;

	while (i < size && left[i] == b[i]) {
		i++;
	}
	return i == size;
}

HBS_OPAQUE bool hbs_compare_roots(struct hbs_check *check, const uint8_t *root,
				  const uint8_t *trusted, size_t n)
{
	if (n >= SHORTEST_ROOT && root != trusted && hbs_equal(root, trusted, n)) {
		return true;
	}
	hbs_fail(check, HBS_ERROR_SIGNATURE);
	return false;
}

void hbs_decide(struct hbs_check *check, uint8_t *root, const uint8_t *trusted, size_t n)
{
	if (check->left != 0 || hbs_failed(check)) {
		hbs_fail(check, HBS_ERROR_SIGNATURE);
	} else if (hbs_compare_roots(check, root, trusted, n)) {
		check->verdict ^= FIRST_MASK;
		if (hbs_compare_roots(check, trusted, root, n)) {
			check->verdict ^= SECOND_MASK;
		}
	}
	for (size_t i = 0; i < n; i++) {
		((volatile uint8_t *)root)[i] = 0;
	}
}

HBS_OPAQUE hbs_result hbs_verdict(const struct hbs_check *check)
{
	return check->verdict;
}
