/*
 * The functions of <hbs/stage.h>, on a flash that returns anything and may fail at any call.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/stage.h>

#include "contracts.h"

#ifdef HBS_TRUST

static int erase_anything(void *context, size_t offset, size_t size)
{
	(void)context, (void)offset, (void)size;
	return (int)any_size(0, 1);
}

static int program_anything(void *context, size_t offset, const void *data, size_t size)
{
	/*@ assert \valid_read((const uint8_t *)data + (0 .. size - 1)); */
	(void)context, (void)offset, (void)data, (void)size;
	return (int)any_size(0, 1);
}

static int read_store(void *context, size_t offset, void *out, size_t size)
{
	(void)context, (void)offset;
	scramble(out, size);
	return (int)any_size(0, 1);
}

/* An object of its own, so that one byte past its end is an alarm. */
static struct hbs_trust stage_trust;
static const struct hbs_flash store_flash = {
	.read = read_store, .program = program_anything, .erase = erase_anything};

void prove_stage(size_t function)
{
	const struct hbs_stage stage = {
		.read = read_anything,
		.erase = erase_anything,
		.program = program_anything,
		.installed = any_size(0, SIZE_MAX),
		.backup = any_size(0, SIZE_MAX),
		.room = any_size(0, SIZE_MAX),
		.update = any_size(0, SIZE_MAX),
		.trailer = any_size(0, SIZE_MAX),
		.sector_size = any_size(0, SIZE_MAX),
	};
	const struct hbs_source image = any_source();
	struct hbs_start start;

	scramble((uint8_t *)&stage_trust, sizeof(stage_trust));
	stage_trust.store.flash = &store_flash;
	if (function == 0) {
		(void)hbs_stage_boot(&stage, &stage_trust, &start);
		/*@ assert \initialized(&start.code) && \initialized(&start.on_trial); */
	} else if (function == 1) {
		(void)hbs_stage_on_trial(&stage, &stage_trust.store);
	} else if (function == 2) {
		(void)hbs_stage_check_update(&stage_trust, &image);
	} else {
		(void)hbs_stage_keep(&stage, &stage_trust.store);
	}
}

#endif
