/*
 * The last refusal as the statistics group "refusal", which stock SMP clients can read.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "refusal.h"

#include <zephyr/kernel.h>
#include <zephyr/stats/stats.h>

#include <hbs/update.h>

enum field {
	WORDS,
	CAUSE,
	IMAGE,
	SLOT,
	MAJOR,
	MINOR,
	REVISION,
	BUILD,
	FIELD_COUNT
};

static struct {
	struct stats_hdr header;
	uint32_t values[FIELD_COUNT];
} group;

static struct stats_name_map names[FIELD_COUNT];

static void set(enum field field, const char *name, uint32_t value)
{
	names[field].snm_off = sizeof(group.header) + field * sizeof(group.values[0]);
	names[field].snm_name = name;
	group.values[field] = value;
}

void report_refusal(void)
{
	const struct hbs_refusal *refusal = hbs_last_refusal();
	const char *words = refusal != NULL ? hbs_result_text(refusal->cause) : "none";
	uint16_t count = refusal != NULL ? FIELD_COUNT : 1;

	stats_init(&group.header, STATS_SIZE_32, count, names, count);
	/* A statistic is a number, so the words are the name of one. */
	set(WORDS, words, 1);
	if (refusal == NULL) {
		printk("Last refusal: none\n");
	} else {
		set(CAUSE, "cause", refusal->cause);
		set(IMAGE, "image", refusal->image);
		set(SLOT, "slot", refusal->slot);
		set(MAJOR, "major", refusal->version.major);
		set(MINOR, "minor", refusal->version.minor);
		set(REVISION, "revision", refusal->version.revision);
		set(BUILD, "build", refusal->version.build);
		printk("Last refusal: %s (image %u, slot %u, version %u.%u.%u+%u)\n", words,
		       refusal->image, refusal->slot, refusal->version.major,
		       refusal->version.minor, refusal->version.revision, refusal->version.build);
	}
	(void)stats_register("refusal", &group.header);
}
