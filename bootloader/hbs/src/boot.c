/*
 * What a bootloader may accept and jump to, beyond the signature.
 *
 * The aim is that of verdict.c: skipping any one instruction cannot turn a refusal into HBS_OK.
 *
 * - HBS_OK is only ever copied here, from the image check to the permit and on to the jump. The
 *   code compares with it, but what follows a comparison can only refuse.
 * - Each set of objections is an opaque function that fetches its own facts, and is called twice.
 *   A glitch spoils one call at most, and neither can undo the refusal of the other.
 * - The permit is written before the check and again after it, so that the permit of an earlier
 *   image does not outlive one skipped call.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "check.h"
#include "header.h"
#include "trust.h"

#define ENCRYPTION_FLAGS (IMAGE_F_ENCRYPTED_AES128 | IMAGE_F_ENCRYPTED_AES256)

/* Refuse with `error`, whatever the verdict was. */
HBS_INLINE void overrule(struct hbs_check *check, hbs_result error)
{
	check->verdict = HBS_UNDECIDED;
	hbs_fail(check, error);
}

/*
 * The hash covers the copy in RAM, but the jump follows a header that was read from flash before.
 * MCUboot's single-slot loader clears the encryption flags in that one.
 */
static bool header_was_hashed(const uint8_t *header, const uint8_t *hashed)
{
	uint32_t flags = hbs_load_le32(header + IH_FLAGS);

	return hashed != NULL && hbs_equal(header, hashed, IH_FLAGS) &&
	       (hbs_load_le32(hashed + IH_FLAGS) & (flags | ~ENCRYPTION_FLAGS)) == flags &&
	       hbs_equal(header + IH_VER, hashed + IH_VER, HBS_HEADER_SIZE - IH_VER);
}

/*
 * Copied to the other slot, an image's reset vector would still lead into the one that it was
 * linked for. Without the flag the load address is 0 and names no slot, not even one at offset 0.
 */
static bool signed_for_slot(const struct hbs_location *location)
{
	return (hbs_load_le32(location->header + IH_FLAGS) & IMAGE_F_ROM_FIXED) != 0 &&
	       hbs_load_le32(location->header + IH_LOAD_ADDR) == location->offset;
}

static bool runs_as_signed(const struct hbs_candidate *candidate)
{
	switch (candidate->slot_kind) {
	case HBS_SLOT_STAGING:
	case HBS_SLOT_PRIMARY:
		return true;
	case HBS_SLOT_IN_PLACE:
		return signed_for_slot(&candidate->location);
	case HBS_SLOT_RAM:
		return header_was_hashed(candidate->location.header, candidate->hashed_header);
	default:
		return false;
	}
}

/* An error of the image check stands, because it says more than the loader's refusal does. */
HBS_OPAQUE static void object_to_candidate(struct hbs_check *check,
					   const struct hbs_candidate *candidate)
{
	hbs_result error;

	if (candidate->loader_result != candidate->loader_success) {
		error = HBS_ERROR_LOADER;
	} else if (!runs_as_signed(candidate)) {
		error = candidate->slot_kind == HBS_SLOT_RAM ? HBS_ERROR_HEADER : HBS_ERROR_SLOT;
	} else {
		return;
	}

	hbs_result earlier = check->verdict;

	overrule(check, earlier == HBS_OK ? error : earlier);
}

/* Give `permit` the candidate and the verdict so far. A staging slot never gets one. */
HBS_OPAQUE static void write_permit(struct hbs_permit *permit,
				    const struct hbs_candidate *candidate,
				    const struct hbs_check *check)
{
	const volatile uint32_t *slot_kind = &candidate->slot_kind;

	if (permit == NULL || *slot_kind == HBS_SLOT_STAGING) {
		return;
	}
	if (*slot_kind == HBS_SLOT_STAGING) {
		return;
	}
	permit->device = candidate->location.device;
	permit->offset = candidate->location.offset;
	hbs_copy(permit->header, candidate->location.header, HBS_HEADER_SIZE);
	permit->verdict = hbs_end(check);
}

/* Add the objections to the verdict on the image, and give the permit. */
HBS_INLINE hbs_result conclude(struct hbs_check *check, const struct hbs_candidate *candidate,
			       struct hbs_permit *permit)
{
	object_to_candidate(check, candidate);
	object_to_candidate(check, candidate);
	write_permit(permit, candidate, check);
	return hbs_end(check);
}

hbs_result hbs_boot_check(const struct hbs_key *keys, size_t key_count,
			  const struct hbs_candidate *candidate, struct hbs_permit *permit)
{
	struct hbs_check check;

	check.verdict = HBS_UNDECIDED;
	write_permit(permit, candidate, &check);
	check.verdict = hbs_image_check(keys, key_count, candidate->digest, &candidate->tlvs);
	return conclude(&check, candidate, permit);
}

#ifdef HBS_TRUST

hbs_result hbs_trust_boot_check(struct hbs_trust *trust, uint32_t role,
				const struct hbs_candidate *candidate, struct hbs_permit *permit)
{
	struct hbs_check check;

	check.verdict = HBS_UNDECIDED;
	write_permit(permit, candidate, &check);
	check.verdict = hbs_trust_judge(trust, role, candidate->location.header, candidate->digest,
					&candidate->tlvs);
	return conclude(&check, candidate, permit);
}

#endif

HBS_OPAQUE static void object_to_jump(struct hbs_check *check, const struct hbs_permit *permit,
				      const struct hbs_location *target)
{
	if (permit == NULL || permit->verdict != HBS_OK || permit->device != target->device ||
	    permit->offset != target->offset || target->header == NULL ||
	    !hbs_equal(permit->header, target->header, HBS_HEADER_SIZE)) {
		overrule(check, HBS_ERROR_JUMP);
	}
}

hbs_result hbs_boot_may_jump(const struct hbs_permit *permit, const struct hbs_location *target)
{
	struct hbs_check check;

	check.verdict = permit != NULL ? permit->verdict : HBS_UNDECIDED;
	object_to_jump(&check, permit, target);
	object_to_jump(&check, permit, target);
	return hbs_end(&check);
}
