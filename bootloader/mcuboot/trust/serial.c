/*
 * The serial of the trust list in force, for the application. It changes only during a boot.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <zephyr/init.h>

#include <hbs/store.h>
#include <hbs/update.h>

#include "area.h"

static uint32_t serial;

uint32_t hbs_trust_serial(void)
{
	return serial;
}

#if defined(CONFIG_HBS_TRUST)
static int read_serial(void)
{
	static struct hbs_store store;
	const struct hbs_flash flash = {
		.read = hbs_area_read,
		.context = hbs_area_source(PARTITION_ID(trust_partition)).context,
		.bank_size = HBS_STORE_BANK_SIZE,
	};

	if (flash.context != NULL && hbs_store_open(&store, &flash) == HBS_OK) {
		serial = hbs_store_serial(&store);
	}
	return 0;
}

SYS_INIT(read_serial, APPLICATION, 0);
#endif
