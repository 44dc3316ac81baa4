/*
 * An installer's body is its code, this plan, the bytes that the plan names, and a SHA-256 hash of
 * all three. sign-tool/west/hbs_west/installer/plan.py writes it. Every offset and size is a
 * multiple of HBS_CHIP_WRITE_SIZE, and counts from the start of the flash unless it says otherwise.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_INSTALLER_PLAN_H
#define HBS_INSTALLER_PLAN_H

#include <stdint.h>

/* Entries that are not needed have the size 0. */
#define PLAN_ENTRIES 16

struct range {
	uint32_t offset;
	uint32_t size;
};

struct piece {
	uint32_t offset;
	uint32_t size;
	/* Where the bytes are, from the start of the body. */
	uint32_t source;
};

struct plan {
	/* The body where the old MCUboot starts it, and its copy while the slots are rewritten. */
	struct range body;
	uint32_t refuge;

	struct range old_bootloader;
	struct range old_primary;
	struct range old_secondary;
	/* Whether the old MCUboot swaps, and so can revert. */
	uint32_t swaps;
	/* Where it looks for an update, and an old application to put there, if one is carried. */
	struct piece fallback;

	/* The new partitions. `store` is empty without a list, `signed_mcuboot` without a stage. */
	struct range application;
	struct range store;
	struct range signed_mcuboot;
	/* Whether the new bootloader boots only once it has locked the flash. */
	uint32_t locks;

	/* Partitions that the old MCUboot has in its table. */
	struct range known[PLAN_ENTRIES];
	/* What will be erased, though it belongs to no old partition. */
	struct range vacant[PLAN_ENTRIES];
	/* Everything that is erased after the first sector, and what is then programmed. */
	struct range cleared[PLAN_ENTRIES];
	struct piece pieces[PLAN_ENTRIES];
};

/*
 * The new reset vector leads to a few instructions in the vector table's reserved entries. They go
 * on to the refuge for as long as the unit at FINISHED_AT is erased, and after that to the new
 * bootloader. These are the units that hold them.
 */
#define SWITCH_AT   0x18U
#define SWITCH_SIZE 0x18U
#define FINISHED_AT 0x30U

#endif /* HBS_INSTALLER_PLAN_H */
