/*
 * Every reason not to install that the device itself can show.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/chip.h>
#include <hbs/keys.h>
#include <hbs/sha256.h>
#include <hbs/trust.h>

#include "installer.h"

static bool body_is_whole(const struct job *job)
{
	uint32_t size = job->plan.body.size - HBS_SHA256_SIZE;
	uint8_t digest[HBS_SHA256_SIZE];
	struct hbs_sha256 hash;

	hbs_sha256_init(&hash);
	hbs_sha256_update(&hash, flash_at(job->body), size);
	hbs_sha256_final(&hash, digest);
	return flash_holds(job->body + size, digest, sizeof(digest));
}

/* Zephyr's table of partitions has each one's offset and size side by side. */
static bool old_bootloader_knows(const struct plan *plan, struct range partition)
{
	const uint32_t *words = (const uint32_t *)flash_at(plan->old_bootloader.offset);

	for (uint32_t i = 1; i < plan->old_bootloader.size / sizeof(*words); i++) {
		if (words[i - 1] == partition.offset && words[i] == partition.size) {
			return true;
		}
	}
	return false;
}

static bool layout_agrees(const struct job *job)
{
	const struct plan *plan = &job->plan;

	for (size_t i = 0; i < PLAN_ENTRIES; i++) {
		if (plan->known[i].size != 0 && !old_bootloader_knows(plan, plan->known[i])) {
			return false;
		}
	}
	/* A swap leaves its mark at the very end of the slot. */
	return job->body == plan->body.offset &&
	       (!plan->swaps || flash_holds(end_of(plan->old_primary) - TRAILER_MAGIC_SIZE,
					    trailer_magic, TRAILER_MAGIC_SIZE));
}

static bool is_protected(struct range range)
{
	return hbs_chip_is_protected(range.offset, range.size);
}

static enum hbs_doubt doubt_the_flash(const struct plan *plan)
{
	for (size_t i = 0; i < PLAN_ENTRIES; i++) {
		if (!flash_is_blank(plan->vacant[i].offset, plan->vacant[i].size)) {
			return HBS_DOUBT_OCCUPIED;
		}
		if (is_protected(plan->cleared[i])) {
			return HBS_DOUBT_PROTECTED;
		}
	}
	if (is_protected(plan->old_bootloader) || is_protected(plan->old_secondary)) {
		return HBS_DOUBT_PROTECTED;
	}
	return plan->locks && !hbs_chip_can_lock() ? HBS_DOUBT_LOCK : HBS_DOUBT_NONE;
}

static struct hbs_source outcome(struct job *job, struct range range)
{
	return (struct hbs_source){read_outcome, job, range.offset, range.size};
}

#if defined(HBS_TRUST)

static int read_store(void *context, size_t offset, void *out, size_t size)
{
	const struct job *job = context;

	return read_outcome(context, job->plan.store.offset + offset, out, size);
}

static enum hbs_doubt doubt_the_signatures(struct job *job)
{
	static struct hbs_trust trust;
	static struct hbs_flash store = {.read = read_store};
	const struct hbs_source mcuboot = outcome(job, job->plan.signed_mcuboot);
	const struct hbs_source application = outcome(job, job->plan.application);
	uint8_t header[HBS_HEADER_SIZE];

	store.context = job;
	store.bank_size = job->plan.store.size / 2;
	if (hbs_store_open(&trust.store, &store) != HBS_OK ||
	    (mcuboot.size != 0 &&
	     hbs_trust_image_verify(&trust, HBS_ROLE_BOOTLOADER, &mcuboot, header) != HBS_OK)) {
		return HBS_DOUBT_BOOTLOADER;
	}
	installer_feed_watchdog();
	return hbs_trust_image_verify(&trust, HBS_ROLE_IMAGE(0), &application, header) == HBS_OK
		       ? HBS_DOUBT_NONE
		       : HBS_DOUBT_APPLICATION;
}

#else

/* The table of keys is the one that the new MCUboot was compiled with. */
static enum hbs_doubt doubt_the_signatures(struct job *job)
{
	const struct hbs_source application = outcome(job, job->plan.application);

	return hbs_image_verify(hbs_keys, hbs_key_count, &application) == HBS_OK
		       ? HBS_DOUBT_NONE
		       : HBS_DOUBT_APPLICATION;
}

#endif

enum hbs_doubt find_doubt(struct job *job)
{
	enum hbs_doubt doubt;

	installer_feed_watchdog();
	if (!body_is_whole(job)) {
		return HBS_DOUBT_PAYLOAD;
	}
	if (!layout_agrees(job)) {
		return HBS_DOUBT_LAYOUT;
	}
	installer_feed_watchdog();
	doubt = doubt_the_flash(&job->plan);
	if (doubt == HBS_DOUBT_NONE) {
		doubt = doubt_the_signatures(job);
	}
	installer_feed_watchdog();
	if (doubt == HBS_DOUBT_NONE && !hbs_installer_may_start()) {
		doubt = HBS_DOUBT_PRODUCT;
	}
	return doubt;
}
