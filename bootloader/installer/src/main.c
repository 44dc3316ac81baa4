/*
 * Replaces the old MCUboot. What a power cut leaves behind, step by step:
 *
 *   1. Check everything.                      The old MCUboot reverts to the old application.
 *   2. Confirm the installer, and copy it     The old MCUboot starts the installer again.
 *      to the refuge in the second slot.
 *   3. Erase the first sector, and program    Nothing starts. This is the window.
 *      the switch and the reset vector.
 *   4. Write all the rest.                    The switch starts the copy, which does this again.
 *   5. Program the unit at FINISHED_AT.       The switch starts the new bootloader.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/chip.h>

#include "bytes.h"
#include "header.h"
#include "installer.h"

#define UNIT HBS_CHIP_WRITE_SIZE

/* link.ld defines these. The plan follows the code. */
extern const uint8_t installer_code[], installer_code_end[];

static const uint8_t flag_set[UNIT] = {0x01, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

__attribute__((weak)) void hbs_installer_report(enum hbs_doubt doubt)
{
	(void)doubt;
}

static const uint8_t *source_of(const struct job *job, const struct piece *piece)
{
	return flash_at(job->body + piece->source);
}

static uint32_t image_ok_of(struct range slot)
{
	return end_of(slot) - TRAILER_IMAGE_OK;
}

/* To MCUboot a flag that a power cut tore is not unset, so that also ends the trial. */
static bool is_on_trial(const struct plan *plan)
{
	return plan->swaps && flash_is_blank(image_ok_of(plan->old_primary), UNIT);
}

/* Where no revert will come, offer the old application as an update. MCUboot verifies it. */
static bool offer_old_application(const struct job *job)
{
	const struct piece *fallback = &job->plan.fallback;
	const struct range slot = job->plan.old_secondary;

	if (fallback->size != 0 &&
	    !(flash_erase(slot) &&
	      flash_write(fallback->offset, source_of(job, fallback), fallback->size))) {
		return false;
	}
	return hbs_load_le32(flash_at(fallback->offset + IH_MAGIC)) == IMAGE_MAGIC &&
	       flash_write(image_ok_of(slot), flag_set, UNIT) &&
	       flash_write(end_of(slot) - TRAILER_MAGIC_SIZE, trailer_magic, TRAILER_MAGIC_SIZE);
}

_Noreturn static void give_up(const struct job *job, enum hbs_doubt doubt)
{
	hbs_installer_report(doubt);
	/* With these two doubts the plan may be wrong about where anything is. */
	if (doubt != HBS_DOUBT_PAYLOAD && doubt != HBS_DOUBT_LAYOUT && !is_on_trial(&job->plan)) {
		(void)offer_old_application(job);
	}
	installer_reset();
}

static bool take_refuge(struct job *job)
{
	const struct plan *plan = &job->plan;

	if ((is_on_trial(plan) && !flash_write(image_ok_of(plan->old_primary), flag_set, UNIT)) ||
	    !flash_erase(plan->old_secondary) ||
	    !flash_write(plan->refuge, flash_at(job->body), plan->body.size)) {
		return false;
	}
	job->body = plan->refuge;
	return true;
}

/* The first piece starts the flash. Its reset vector goes last, once it has somewhere to lead. */
static bool redirect_reset(const struct job *job)
{
	const uint8_t *vectors = source_of(job, &job->plan.pieces[0]);

	return flash_erase((struct range){0, hbs_chip_sector_size(0)}) &&
	       flash_write(SWITCH_AT, vectors + SWITCH_AT, SWITCH_SIZE) &&
	       flash_write(0, vectors, UNIT);
}

/* It fails if a power cut tore one of the units, which only an erase can mend. */
static bool complete_first_sector(struct job *job)
{
	uint8_t unit[UNIT];

	for (uint32_t at = 0; at < hbs_chip_sector_size(0); at += UNIT) {
		(void)read_outcome(job, at, unit, UNIT);
		if (!flash_write(at, unit, UNIT)) {
			return false;
		}
	}
	return true;
}

static bool write_the_rest(const struct job *job)
{
	const struct plan *plan = &job->plan;
	bool ok = true;

	for (size_t i = 0; ok && i < PLAN_ENTRIES; i++) {
		ok = flash_erase(plan->cleared[i]);
	}
	for (size_t i = 0; ok && i < PLAN_ENTRIES; i++) {
		const struct piece *piece = &plan->pieces[i];

		ok = flash_write(piece->offset, source_of(job, piece), piece->size);
	}
	return ok;
}

/* The switch reads the zero. A glitch that gets it past its first test ends in the two loops. */
static bool finish(void)
{
	static const uint16_t finished[] = {0, 0, 0xE7FE, 0xE7FE};

	return flash_write(FINISHED_AT, finished, sizeof(finished));
}

void installer_main(const uint8_t *body)
{
	static struct job job;

	job.body = (uint32_t)body - INSTALLER_FLASH;
	job.plan = *(const struct plan *)(body + (installer_code_end - installer_code));

	bool is_redirected = job.body == job.plan.refuge &&
			     flash_holds(0, source_of(&job, &job.plan.pieces[0]), UNIT);

	if (!is_redirected) {
		enum hbs_doubt doubt = find_doubt(&job);

		if (doubt != HBS_DOUBT_NONE) {
			give_up(&job, doubt);
		}
		if (!take_refuge(&job)) {
			give_up(&job, HBS_DOUBT_FLASH);
		}
	}
	/* A reset could find nothing to start until this has worked, so it does not give up. */
	for (bool whole = is_redirected && complete_first_sector(&job); !whole;) {
		whole = redirect_reset(&job) && complete_first_sector(&job);
	}
	(void)(write_the_rest(&job) && finish());
	installer_reset();
}
