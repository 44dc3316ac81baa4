/*
 * Says what the bootloader refused, which image is running and where. It then resets the chip when
 * it reads a tilde.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <zephyr/drivers/uart.h>
#include <zephyr/linker/linker-defs.h>
#include <zephyr/sys/byteorder.h>
#include <zephyr/sys/printk.h>
#include <zephyr/sys/reboot.h>

#include <hbs/update.h>

#include "../hal_hash/hal_hash.h"
#include "../hostile/hostile.h"

#define VERSION_OFFSET 20

#if defined(CONFIG_ARM)
/* The image header precedes the vector table in either slot, and in RAM. */
#define HEADER ((uintptr_t)_vector_start - CONFIG_ROM_START_OFFSET)
#else
#define HEADER ((uintptr_t)__rom_region_start)
#endif

int main(void)
{
	const struct device *console = DEVICE_DT_GET(DT_CHOSEN(zephyr_console));
	uintptr_t header = HEADER;
	const uint8_t *version = (const uint8_t *)header + VERSION_OFFSET;
	const struct hbs_refusal *refusal = hbs_last_refusal();
	unsigned char received = 0;

	if (refusal == NULL) {
		printk("Last refusal: none\n");
	} else {
		printk("Last refusal: %s (image %u, slot %u, version %u.%u.%u+%u)\n",
		       hbs_result_text(refusal->cause), refusal->image, refusal->slot,
		       refusal->version.major, refusal->version.minor, refusal->version.revision,
		       refusal->version.build);
	}
	printk("Running version %u.%u.%u, at 0x%lx\n", version[0], version[1],
	       sys_get_le16(&version[2]), header);

	if (IS_ENABLED(CONFIG_TEST_HOSTILE)) {
		received = hostile_serve(console);
	}
	while (received != '~') {
		if (uart_poll_in(console, &received) == 0 && IS_ENABLED(CONFIG_TEST_HAL_HASH) &&
		    received == 'h') {
			hal_hash_report();
		}
	}
	sys_reboot(SYS_REBOOT_COLD);
}
