/*
 * The MK64FN1M0's flash, through its FTFE module. The section .ramfunc must be in RAM.
 *
 * FPROT is reloaded at every reset and can only be tightened until the next one. So the loaders
 * find the flash open, and lock it again on every boot without writing anything.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/chip.h>

#include "cortex_m.h"

#define FLASH_SIZE  0x100000u
#define SECTOR_SIZE 0x1000u
#define REGION_SIZE (FLASH_SIZE / 32)

#define FSTAT          REG8(0x40020000)
#define FSTAT_CCIF     0x80u
#define FSTAT_RDCOLERR 0x40u
#define FSTAT_ACCERR   0x20u
#define FSTAT_FPVIOL   0x10u
#define FSTAT_MGSTAT0  0x01u

/* Each word holds four of the command's bytes, the first of them in its top byte. */
#define FCCOB(word) REG32(0x40020004 + 4 * (word))
#define FCCOB5      REG8(0x4002000A)

/* Bit N is clear if region N is protected. */
#define FPROT REG32(0x40020010)

/* CINV_WAY and S_B_INV empty the cache and the speculation buffer of both blocks. */
#define FMC_PFB0CR            REG32(0x4001F004)
#define FMC_PFB0CR_INVALIDATE 0x00F80000u

#define PROGRAM_PHRASE 0x07u
#define ERASE_SECTOR   0x09u
#define SWAP_CONTROL   0x46u

#define SWAP_REPORT              0x08u
#define SWAP_DISABLE             0x10u
#define SWAP_STATE_UNINITIALIZED 0x00u
#define SWAP_STATE_DISABLED      0x05u

#if defined(HBS_CHIP_ALLOW_BLOCK_SWAP)
#define SWAP_MAY_STAY_OPEN true
#else
#define SWAP_MAY_STAY_OPEN false
#endif

/* A block cannot be read while a command works on it, so this runs from RAM and calls nothing. */
__attribute__((section(".ramfunc"), noinline, long_call)) static void launch(void)
{
	FSTAT = FSTAT_CCIF;
	while ((FSTAT & FSTAT_CCIF) == 0) {
	}
	FMC_PFB0CR |= FMC_PFB0CR_INVALIDATE;
}

static bool run(uint32_t command, uint32_t offset, uint32_t first, uint32_t second)
{
	uint32_t interrupts = mask_interrupts();
	uint32_t errors;

	FSTAT = FSTAT_RDCOLERR | FSTAT_ACCERR | FSTAT_FPVIOL;
	FCCOB(0) = command << 24 | offset;
	FCCOB(1) = first;
	FCCOB(2) = second;
	launch();
	finish_accesses();
	errors = FSTAT & (FSTAT_ACCERR | FSTAT_FPVIOL | FSTAT_MGSTAT0);
	restore_interrupts(interrupts);
	return errors == 0;
}

static bool fits(uint32_t offset, uint32_t size, uint32_t unit)
{
	return size <= FLASH_SIZE && offset <= FLASH_SIZE - size && (offset | size) % unit == 0;
}

/* FPROT's bits for the regions that the range touches. */
static uint32_t regions(uint32_t offset, uint32_t size)
{
	uint32_t bits = 0;

	for (uint32_t at = offset; at < FLASH_SIZE && at - offset < size;
	     at += REGION_SIZE - at % REGION_SIZE) {
		bits |= 1u << at / REGION_SIZE;
	}
	return bits;
}

uint32_t hbs_chip_sector_size(uint32_t offset)
{
	(void)offset;
	return SECTOR_SIZE;
}

bool hbs_chip_erase(uint32_t offset, uint32_t size)
{
	bool ok = fits(offset, size, SECTOR_SIZE);

	for (uint32_t done = 0; ok && done < size; done += SECTOR_SIZE) {
		ok = run(ERASE_SECTOR, offset + done, 0, 0);
	}
	return ok;
}

bool hbs_chip_program(uint32_t offset, const void *data, uint32_t size)
{
	const uint8_t *bytes = data;
	bool ok = fits(offset, size, HBS_CHIP_WRITE_SIZE);

	for (uint32_t done = 0; ok && done < size; done += HBS_CHIP_WRITE_SIZE) {
		ok = run(PROGRAM_PHRASE, offset + done, load_word(bytes + done),
			 load_word(bytes + done + 4));
	}
	return ok;
}

bool hbs_chip_is_protected(uint32_t offset, uint32_t size)
{
	return (regions(offset, size) & ~FPROT) != 0;
}

bool hbs_chip_open(uint32_t offset, uint32_t size)
{
	return fits(offset, size, 1) && !hbs_chip_is_protected(offset, size);
}

bool hbs_chip_protect(uint32_t offset, uint32_t size)
{
	uint32_t bits = regions(offset, size);

	if (!fits(offset, size, 1)) {
		return false;
	}
	FPROT &= ~bits;
	return (FPROT & bits) == 0;
}

/* The chip leaves the bytes for its answer alone if it has none, so they start as ones. */
static bool control_swap(uint32_t code)
{
	return run(SWAP_CONTROL, 0, code << 24 | 0xFFFFFFu, 0);
}

static bool swap_is_disabled(void)
{
	return control_swap(SWAP_REPORT) && FCCOB5 == SWAP_STATE_DISABLED;
}

/*
 * FPROT does not hold back the block swap, which would start whatever the application has put in
 * the upper half. Nor can the start of that half be protected: it is the update slot. So the swap
 * system is disabled, once. That lasts until a mass erase, which any protected region prevents.
 */
static bool close_swap(void)
{
	return swap_is_disabled() || (control_swap(SWAP_DISABLE) && swap_is_disabled()) ||
	       SWAP_MAY_STAY_OPEN;
}

bool hbs_chip_can_lock(void)
{
	return SWAP_MAY_STAY_OPEN || swap_is_disabled() || FCCOB5 == SWAP_STATE_UNINITIALIZED;
}

bool hbs_chip_lock(uint32_t offset, uint32_t size)
{
	return close_swap() && hbs_chip_protect(offset, size);
}
