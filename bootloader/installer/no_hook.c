/*
 * The hook of a product that has none.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/installer.h>

bool hbs_installer_may_start(void)
{
	return true;
}
