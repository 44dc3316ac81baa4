/*
 * The flash as it is, and as it will be.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/chip.h>

#include "bytes.h"
#include "installer.h"

#define ERASED 0xFFU

const uint8_t trailer_magic[TRAILER_MAGIC_SIZE] = {
	0x77, 0xc2, 0x95, 0xf3, 0x60, 0xd2, 0xef, 0x7f,
	0x35, 0x52, 0x50, 0x0f, 0x2c, 0xb6, 0x79, 0x80,
};

const uint8_t *flash_at(uint32_t offset)
{
	return (const uint8_t *)(INSTALLER_FLASH + offset);
}

bool flash_holds(uint32_t offset, const void *data, uint32_t size)
{
	const volatile uint8_t *flash = flash_at(offset);
	const uint8_t *bytes = data;

	for (uint32_t i = 0; i < size; i++) {
		if (flash[i] != bytes[i]) {
			return false;
		}
	}
	return true;
}

bool flash_is_blank(uint32_t offset, uint32_t size)
{
	const volatile uint32_t *words = (const uint32_t *)flash_at(offset);

	for (uint32_t i = 0; i < size / sizeof(*words); i++) {
		if (words[i] != UINT32_MAX) {
			return false;
		}
	}
	return true;
}

/* A sector that reads as blank is erased too, since a power cut may have ended its last erase. */
bool flash_erase(struct range range)
{
	for (uint32_t at = range.offset; at < end_of(range); at += hbs_chip_sector_size(at)) {
		installer_feed_watchdog();
		if (!hbs_chip_erase(at, hbs_chip_sector_size(at))) {
			return false;
		}
	}
	return true;
}

bool flash_write(uint32_t offset, const void *data, uint32_t size)
{
	const uint8_t *unit = data;

	for (uint32_t at = offset; at < offset + size; at += HBS_CHIP_WRITE_SIZE) {
		if (at % 1024 == 0) {
			installer_feed_watchdog();
		}
		if (!flash_holds(at, unit, HBS_CHIP_WRITE_SIZE) &&
		    !(flash_is_blank(at, HBS_CHIP_WRITE_SIZE) &&
		      hbs_chip_program(at, unit, HBS_CHIP_WRITE_SIZE) &&
		      flash_holds(at, unit, HBS_CHIP_WRITE_SIZE))) {
			return false;
		}
		unit += HBS_CHIP_WRITE_SIZE;
	}
	return true;
}

int read_outcome(void *context, size_t offset, void *out, size_t size)
{
	const struct job *job = context;

	__builtin_memset(out, ERASED, size);
	for (size_t i = 0; i < PLAN_ENTRIES && job->plan.pieces[i].size != 0; i++) {
		const struct piece *piece = &job->plan.pieces[i];
		size_t start = piece->offset > offset ? piece->offset : offset;
		size_t end = piece->offset + piece->size;

		if (end > offset + size) {
			end = offset + size;
		}
		if (start < end) {
			hbs_copy((uint8_t *)out + (start - offset),
				 flash_at(job->body + piece->source + (start - piece->offset)),
				 end - start);
		}
	}
	return 0;
}
