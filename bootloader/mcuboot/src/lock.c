/*
 * Locks the flash from its start to the end of the loaders and the trust store.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "lock.h"

#include <zephyr/devicetree.h>
#include <zephyr/sys/util.h>

#include <bootutil/bootutil_log.h>
#include <bootutil/fault_injection_hardening.h>
#include <hbs/chip.h>

BOOT_LOG_MODULE_DECLARE(mcuboot);

#define BOOT  DT_NODELABEL(boot_partition)
#define TRUST DT_NODELABEL(trust_partition)

/* A newer Zephyr turns DT_REG_ADDR() into an address. The property stays an offset. */
#define START(node) DT_PROP_BY_IDX(node, reg, 0)
#define END(node)   (START(node) + DT_PROP_BY_IDX(node, reg, 1))

/* Other chips protect by the sector, and no partition that is written splits one. */
#if defined(CONFIG_SOC_MK64F12)
#define PROTECTED_UNIT KB(32)
#else
#define PROTECTED_UNIT 1
#endif

#if DT_NODE_EXISTS(TRUST)
BUILD_ASSERT(DT_SAME_NODE(DT_PARENT(BOOT), DT_PARENT(TRUST)),
	     "mcuboot-hbs: the lock needs trust_partition in the same flash as boot_partition");
enum {
	LOCKED_SIZE = ROUND_UP(MAX(END(BOOT), END(TRUST)), PROTECTED_UNIT)
};
#else
enum {
	LOCKED_SIZE = ROUND_UP(END(BOOT), PROTECTED_UNIT)
};
#endif

#define IS(node, label)                                                                            \
	COND_CODE_1(DT_NODE_EXISTS(DT_NODELABEL(label)),                                           \
		    (DT_SAME_NODE(node, DT_NODELABEL(label))), (0))
#define CHECK_PARTITION(node)                                                                      \
	BUILD_ASSERT(START(node) >= LOCKED_SIZE || IS(node, boot_partition) ||                     \
			     IS(node, trust_partition) || IS(node, first_stage_partition) ||       \
			     IS(node, reset_partition),                                            \
		     "mcuboot-hbs: the lock would also cover " DT_NODE_FULL_NAME(                  \
			     node) ". Move it above the bootloader and the trust store, and on "   \
				   "the K64F to a "                                                \
				   "multiple of 32 KiB.");
DT_FOREACH_CHILD(DT_PARENT(BOOT), CHECK_PARTITION)

void hbs_mcuboot_lock(void)
{
	volatile bool locked = false;

	locked = hbs_chip_lock(0, LOCKED_SIZE);
	if (!locked) {
		BOOT_LOG_ERR("The jump was refused: the flash could not be locked");
		FIH_PANIC;
	}
	/* Tested again, so that one skipped branch does not return. */
	while (!locked) {
	}
}
