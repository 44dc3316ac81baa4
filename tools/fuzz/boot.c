/*
 * Any series of hbs_boot_check() and hbs_boot_may_jump() answers as a plain model of boot.h does.
 *
 * Input: steps, each a byte of STEP_* flags and a location (header, device, offset). A check goes
 * on with the kind of slot, the loader's result, its success value, the hashed header, the failing
 * read, and a position and a mask that damage the genuine digest or TLV area.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdlib.h>
#include <string.h>

#include <hbs/boot.h>

#include "harness.h"

#define STEP_JUMP      1
#define STEP_NO_PERMIT 2
#define STEP_NO_HASHED 4

#define MAX_STEPS 6

/* MCUboot's struct image_header, on a little-endian host. */
struct header {
	uint32_t magic, load_address, sizes[2], flags, version[2], padding;
};

#define ENCRYPTED 0x00cU
#define ROM_FIXED 0x100U

struct place {
	struct header header;
	uint32_t device, offset;
};

struct model {
	struct hbs_permit permit;
	bool permitted;
	struct place place;
};

static struct header take_header(struct bytes *rest)
{
	struct bytes bytes = take(rest, sizeof(struct header));
	struct header header = {0};

	memcpy(&header, bytes.data, bytes.size);
	return header;
}

static hbs_result expected_if_signed(const struct hbs_candidate *candidate,
				     const struct place *place, struct header hashed)
{
	const struct header *header = &place->header;

	if (candidate->loader_result != candidate->loader_success) {
		return HBS_ERROR_LOADER;
	}
	if (candidate->slot_kind == HBS_SLOT_RAM) {
		hashed.flags &= ~(ENCRYPTED & ~header->flags);

		bool unchanged = memcmp(&hashed, header, sizeof(hashed)) == 0;

		return candidate->hashed_header != NULL && unchanged ? HBS_OK : HBS_ERROR_HEADER;
	}

	bool bound = (header->flags & ROM_FIXED) != 0 && header->load_address == place->offset;
	bool runs = candidate->slot_kind == HBS_SLOT_STAGING ||
		    candidate->slot_kind == HBS_SLOT_PRIMARY ||
		    (candidate->slot_kind == HBS_SLOT_IN_PLACE && bound);

	return runs ? HBS_OK : HBS_ERROR_SLOT;
}

static hbs_result check(struct model *model, size_t flags, const struct place *place,
			struct hbs_location location, struct bytes *rest)
{
	struct hbs_candidate candidate = {.location = location};

	candidate.slot_kind = (uint32_t)take_number(rest, 4);
	candidate.loader_result = (uint32_t)take_number(rest, 4);
	candidate.loader_success = (uint32_t)take_number(rest, 4);

	const struct header hashed = take_header(rest);
	size_t failing_read = take_number(rest, 1);
	size_t position = take_number(rest, 2);
	uint8_t damage = (uint8_t)take_number(rest, 1);

	/* The genuine content is a digest, then its TLV area. */
	size_t size = genuine[0].content.size;
	uint8_t *content = exact_copy(genuine[0].content);
	struct storage tlvs;

	content[position % size] ^= damage;
	open_storage(&tlvs, (struct bytes){content + HBS_DIGEST_SIZE, size - HBS_DIGEST_SIZE},
		     failing_read);
	candidate.digest = content;
	candidate.hashed_header = flags & STEP_NO_HASHED ? NULL : (const uint8_t *)&hashed;
	candidate.tlvs = tlvs.source;

	struct hbs_permit *permit = flags & STEP_NO_PERMIT ? NULL : &model->permit;
	hbs_result result = hbs_boot_check(keys, 1, &candidate, permit);
	bool is_signed = damage == 0 && !tlvs.failed;

	REQUIRE(is_signed ? result == expected_if_signed(&candidate, place, hashed)
			  : result != HBS_OK);
	close_storage(&tlvs, is_signed ? HBS_OK : result);
	free(content);
	if (permit != NULL && candidate.slot_kind != HBS_SLOT_STAGING) {
		model->permitted = result == HBS_OK;
		model->place = *place;
	}
	return result;
}

static hbs_result jump(const struct model *model, size_t flags, const struct place *place,
		       struct hbs_location target)
{
	const struct hbs_permit *permit = flags & STEP_NO_PERMIT ? NULL : &model->permit;
	bool may_jump = permit != NULL && model->permitted &&
			memcmp(&model->place, place, sizeof(*place)) == 0;
	hbs_result result = hbs_boot_may_jump(permit, &target);

	REQUIRE(result == (may_jump ? HBS_OK : HBS_ERROR_JUMP));
	return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes rest = {data, size};
	struct model model = {0};

	for (size_t step = 0; step < MAX_STEPS && rest.size > 0; step++) {
		size_t flags = take_number(&rest, 1);
		struct place place = {.header = take_header(&rest)};

		place.device = (uint32_t)take_number(&rest, 4);
		place.offset = (uint32_t)take_number(&rest, 4);

		uint8_t *header =
			exact_copy((struct bytes){(const uint8_t *)&place.header, HBS_HEADER_SIZE});
		const struct hbs_location location = {header, place.device, place.offset};
		hbs_result result = flags & STEP_JUMP
					    ? jump(&model, flags, &place, location)
					    : check(&model, flags, &place, location, &rest);

		REQUIRE(strlen(hbs_result_text(result)) > 0);
		free(header);
	}
	return 0;
}
