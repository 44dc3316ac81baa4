/*
 * A product's hook, whose battery is a word of RAM that the test sets.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdint.h>

#include <hbs/installer.h>

#define BATTERY_IS_LOW (*(volatile uint32_t *)0x2001FFFCU)

bool hbs_installer_may_start(void)
{
	return BATTERY_IS_LOW == 0;
}
