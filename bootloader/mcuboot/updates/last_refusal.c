/*
 * Takes the bootloader's record of a refusal, before the application has another use for its RAM.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <zephyr/cache.h>
#include <zephyr/init.h>

#include "record.h"

static struct hbs_refusal refusal;
static bool refused;

const struct hbs_refusal *hbs_last_refusal(void)
{
	return refused ? &refusal : NULL;
}

#if defined(HBS_RECORD_ADDRESS)
static int take_record(void)
{
	struct hbs_record *record = (struct hbs_record *)HBS_RECORD_ADDRESS;

	refused = hbs_record_take(record, &refusal);
	if (refused) {
		(void)sys_cache_data_flush_range(record, sizeof(*record));
	}
	return 0;
}

/* At this level the MPU is still off, and malloc() has not yet claimed the end of RAM. */
SYS_INIT(take_record, EARLY, 0);
#endif
