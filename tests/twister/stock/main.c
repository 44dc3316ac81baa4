/*
 * A fleet's application before it moves: an SMP server that knows nothing of this module.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <zephyr/dfu/mcuboot.h>
#include <zephyr/kernel.h>

int main(void)
{
	printk("Running version %s, %s\n", CONFIG_MCUBOOT_IMGTOOL_SIGN_VERSION,
	       boot_is_img_confirmed() ? "confirmed" : "on trial");
	return 0;
}
