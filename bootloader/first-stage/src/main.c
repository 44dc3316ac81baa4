/*
 * The first stage. It hands the chip's flash to <hbs/stage.h>, which decides, and starts MCUboot.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/chip.h>
#include <hbs/stage.h>

#include "bytes.h"
#include "layout.h"
#include "platform.h"

#define VECTOR_TABLE_OFFSET_REGISTER (*(volatile uint32_t *)0xE000ED08U)

_Static_assert(HBS_STAGE_UNIT % HBS_CHIP_WRITE_SIZE == 0, "the chip writes in larger units");

static int erase(void *context, size_t offset, size_t size)
{
	size_t end = offset;

	(void)context;
	while (end < offset + size) {
		end += hbs_chip_sector_size(end);
	}
	/*
	 * MCUboot goes on to write the store. Opening both at once spares an STM32F4 one
	 * programming of its option bytes. MCUboot locks them again before any application runs.
	 */
	if (offset == STAGE_INSTALLED &&
	    !hbs_chip_open(STAGE_SIZE, STAGE_LOCKED_END - STAGE_SIZE)) {
		return -1;
	}
	return hbs_chip_erase(offset, end - offset) ? 0 : -1;
}

static int program(void *context, size_t offset, const void *data, size_t size)
{
	(void)context;
	return hbs_chip_program(offset, data, size) ? 0 : -1;
}

static const struct hbs_stage stage = {
	.read = hbs_read_memory,
	.erase = erase,
	.program = program,
	.context = (void *)STAGE_FLASH,
	STAGE_AREAS,
};

/* The first stage never writes the store. */
static const struct hbs_flash store_flash = {
	.read = hbs_read_memory,
	.context = (void *)(STAGE_FLASH + STAGE_STORE),
	.bank_size = STAGE_STORE_SIZE / 2,
};

static struct hbs_trust trust;

HBS_INLINE void jump(const uint32_t *vectors)
{
	VECTOR_TABLE_OFFSET_REGISTER = (uint32_t)vectors;
	__asm__ volatile("dsb; isb; msr msp, %0; bx %1" ::"r"(vectors[0]), "r"(vectors[1])
			 : "memory");
}

/* Whether the code falls through a skipped branch or a skipped call, it meets another test. */
HBS_OPAQUE static void require(const volatile hbs_result *result)
{
	while (*result != HBS_OK) {
		__asm__ volatile("wfi");
	}
}

void stage_main(void)
{
	volatile hbs_result result = HBS_ERROR_SIGNATURE;
	struct hbs_start start = {0};

	if (!hbs_chip_protect(0, STAGE_SIZE) ||
	    hbs_store_open(&trust.store, &store_flash) != HBS_OK) {
		return;
	}
	result = hbs_stage_boot(&stage, &trust, &start);
	require(&result);
	if (start.on_trial) {
		stage_start_watchdog(STAGE_TRIAL_SECONDS);
	}
	require(&result);
	jump((const uint32_t *)(STAGE_FLASH + start.code));
}
