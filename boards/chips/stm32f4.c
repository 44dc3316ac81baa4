/*
 * The flash of the STM32F405/407, or with HBS_STM32F42X of the 2 MiB STM32F427/429. It is written
 * by the word, which takes a supply of 2.7 V or more.
 *
 * Protection lies in the option bytes. The chip erases all of them before it programs any, and a
 * power cut in between leaves them erased: an STM32F42x then never starts again. So they are
 * programmed only if they differ from what is needed, and read protection is never changed.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/chip.h>

#include "cortex_m.h"

#define FLASH_BASE   0x08000000u
#define BANK_SIZE    0x100000u
#define BANK_SECTORS 12u
#define SMALL_SECTOR 0x4000u
#define LARGE_SECTOR 0x20000u

#if defined(HBS_STM32F42X)
#define DUAL_BANK true
#else
#define DUAL_BANK false
#endif
#define FLASH_SIZE (DUAL_BANK ? 2 * BANK_SIZE : BANK_SIZE)

#define ACR        REG32(0x40023C00)
#define ACR_CACHES 0x0600u /* ICEN, DCEN */
#define ACR_RESETS 0x1800u /* ICRST, DCRST */

#define KEYR    REG32(0x40023C04)
#define OPTKEYR REG32(0x40023C08)

#define SR        REG32(0x40023C0C)
#define SR_ERRORS 0xF2u /* OPERR, WRPERR, PGAERR, PGPERR, PGSERR */
#define SR_BSY    (1u << 16)

#define CR          REG32(0x40023C10)
#define CR_PG       (1u << 0)
#define CR_SER      (1u << 1)
#define CR_SNB_AT   3
#define CR_SNB_BANK (1u << 7)
#define CR_X32      (2u << 8)
#define CR_STRT     (1u << 16)
#define CR_LOCK     (1u << 31)

#define OPTCR         REG32(0x40023C14)
#define OPTCR1        REG32(0x40023C18)
#define OPTCR_OPTLOCK (1u << 0)
#define OPTCR_OPTSTRT (1u << 1)
#define OPTCR_BFB2    (1u << 4)
#define OPTCR_RDP     0xFF00u
#define OPTCR_LEVEL_2 0xCC00u
#define OPTCR_NWRP_AT 16
#define OPTCR_SPRMOD  (1u << 31)
#define NWRP          0xFFFu

/* The option bytes themselves. The registers above only start out as a copy of them. */
#define STORED_USER        REG32(0x1FFFC000)
#define STORED_NWRP        REG32(0x1FFFC008)
#define STORED_NWRP_BANK_2 REG32(0x1FFEC008)

#define SCB_CCR                  REG32(0xE000ED14)
#define SCB_CCR_BFHFNMIGN        (1u << 8)
#define SCB_SHCSR                REG32(0xE000ED24)
#define SCB_SHCSR_BUSFAULTENA    (1u << 17)
#define SCB_CFSR                 REG32(0xE000ED28)
#define SCB_CFSR_BUS_FAULT_FLAGS 0xFF00u

uint32_t hbs_chip_sector_size(uint32_t offset)
{
	offset %= BANK_SIZE;
	if (offset >= LARGE_SECTOR) {
		return LARGE_SECTOR;
	}
	return offset < 4 * SMALL_SECTOR ? SMALL_SECTOR : 4 * SMALL_SECTOR;
}

/* Bit N is set if the range touches sector N. */
static uint32_t sectors(uint32_t offset, uint32_t size)
{
	uint32_t bits = 0;

	for (uint32_t start = 0, bit = 1; start < FLASH_SIZE; bit <<= 1) {
		uint32_t end = start + hbs_chip_sector_size(start);

		if (offset < end && (start > offset ? start - offset : 0) < size) {
			bits |= bit;
		}
		start = end;
	}
	return bits;
}

static bool fits(uint32_t offset, uint32_t size)
{
	return size <= FLASH_SIZE && offset <= FLASH_SIZE - size;
}

static bool starts_sector(uint32_t offset)
{
	return offset % hbs_chip_sector_size(offset) == 0;
}

/* Waits for the operation, and returns whether all since the flags were cleared succeeded. */
static bool wait(void)
{
	finish_accesses();
	while ((SR & SR_BSY) != 0) {
	}
	return (SR & SR_ERRORS) == 0;
}

static bool begin_writing(void)
{
	(void)wait();
	if ((CR & CR_LOCK) != 0) {
		KEYR = 0x45670123u;
		KEYR = 0xCDEF89ABu;
	}
	SR = SR_ERRORS;
	return (CR & CR_LOCK) == 0;
}

static bool end_writing(void)
{
	uint32_t access = ACR;
	bool ok;

	CR = CR_LOCK;
	ok = wait();
	/* Zephyr's driver would take a flag that is left over for a failure of its own. */
	SR = SR_ERRORS;
	/* The caches can be emptied only while they are off. */
	ACR = access & ~ACR_CACHES;
	ACR = (access & ~ACR_CACHES) | ACR_RESETS;
	ACR = access & ~ACR_CACHES;
	ACR = access;
	return ok;
}

bool hbs_chip_erase(uint32_t offset, uint32_t size)
{
	uint32_t chosen = sectors(offset, size);
	bool ok = fits(offset, size) && starts_sector(offset) && starts_sector(offset + size) &&
		  begin_writing();

	for (uint32_t sector = 0; ok && chosen >> sector != 0; sector++) {
		if ((chosen >> sector & 1) != 0) {
			CR = CR_X32 | CR_SER | sector % BANK_SECTORS << CR_SNB_AT |
			     (sector < BANK_SECTORS ? 0 : CR_SNB_BANK);
			CR |= CR_STRT;
			ok = wait();
		}
	}
	return end_writing() && ok;
}

bool hbs_chip_program(uint32_t offset, const void *data, uint32_t size)
{
	const uint8_t *bytes = data;
	bool ok =
		fits(offset, size) && (offset | size) % HBS_CHIP_WRITE_SIZE == 0 && begin_writing();

	for (uint32_t done = 0; ok && done < size; done += 4) {
		uint32_t word = load_word(bytes + done);

		CR = CR_X32 | CR_PG;
		REG32(FLASH_BASE + offset + done) = word;
		ok = wait();
		CR = CR_X32;
	}
	ok = end_writing() && ok;

	/* The chip does not check what it has programmed. */
	for (uint32_t done = 0; ok && done < size; done += 4) {
		ok = REG32(FLASH_BASE + offset + done) == load_word(bytes + done);
	}
	return ok;
}

/* With SPRMOD, a set nWRP bit makes its sector execute-only, and a clear one protects nothing. */
static bool is_execute_only_mode(void)
{
	return DUAL_BANK && (OPTCR & OPTCR_SPRMOD) != 0;
}

static uint32_t nwrp_in_registers(void)
{
	return (OPTCR >> OPTCR_NWRP_AT & NWRP) |
	       (DUAL_BANK ? (OPTCR1 >> OPTCR_NWRP_AT & NWRP) << BANK_SECTORS : 0);
}

static uint32_t nwrp_stored(void)
{
	return (STORED_NWRP & NWRP) | (DUAL_BANK ? (STORED_NWRP_BANK_2 & NWRP) << BANK_SECTORS : 0);
}

bool hbs_chip_is_protected(uint32_t offset, uint32_t size)
{
	uint32_t nwrp = nwrp_in_registers();

	return (sectors(offset, size) & (is_execute_only_mode() ? nwrp : ~nwrp)) != 0;
}

/*
 * Offers the option register its keys, after a wrong one if `spoil` is set. A wrong key shuts the
 * register until reset. It and every later key cause a bus fault, which is discarded here.
 */
static bool unlock_options(bool spoil)
{
	uint32_t control = SCB_CCR;
	uint32_t handlers = SCB_SHCSR;
	uint32_t faults;

	OPTCR |= OPTCR_OPTLOCK;
	__asm__ volatile("mrs %0, faultmask\n\tcpsid f" : "=r"(faults)::"memory");
	SCB_CCR = control | SCB_CCR_BFHFNMIGN;
	SCB_SHCSR = handlers | SCB_SHCSR_BUSFAULTENA;
	finish_accesses();
	if (spoil) {
		OPTKEYR = 0xFFFFFFFFu;
	}
	OPTKEYR = 0x08192A3Bu;
	OPTKEYR = 0x4C5D6E7Fu;
	finish_accesses();
	SCB_CFSR = SCB_CFSR_BUS_FAULT_FLAGS;
	SCB_SHCSR = handlers;
	SCB_CCR = control;
	finish_accesses();
	__asm__ volatile("msr faultmask, %0" ::"r"(faults) : "memory");
	return (OPTCR & OPTCR_OPTLOCK) == 0;
}

static bool stored_options_are(uint32_t nwrp)
{
	return nwrp_stored() == nwrp && !(DUAL_BANK && (STORED_USER & OPTCR_BFB2) != 0);
}

/*
 * Puts `nwrp` in the registers, and with `store` in the option bytes too. It also clears BFB2, with
 * which a reset would start whatever the application has put in the second bank.
 */
static bool set_options(uint32_t nwrp, bool store)
{
	uint32_t replaced = NWRP << OPTCR_NWRP_AT | (DUAL_BANK ? OPTCR_BFB2 : 0);
	bool must_store = store && !stored_options_are(nwrp);

	if (is_execute_only_mode()) {
		return false;
	}
	if (!must_store && nwrp_in_registers() == nwrp) {
		return true;
	}
	(void)wait();
	if (!unlock_options(false)) {
		return false;
	}
	if (DUAL_BANK) {
		OPTCR1 = (OPTCR1 & ~(NWRP << OPTCR_NWRP_AT)) | nwrp >> BANK_SECTORS
									       << OPTCR_NWRP_AT;
	}
	OPTCR = (OPTCR & ~replaced) | (nwrp & NWRP) << OPTCR_NWRP_AT;
	if (must_store) {
		SR = SR_ERRORS;
		OPTCR |= OPTCR_OPTSTRT;
		(void)wait();
		(void)end_writing();
	}
	OPTCR |= OPTCR_OPTLOCK;
	return nwrp_in_registers() == nwrp && (!store || stored_options_are(nwrp));
}

/* Programs two words with the values that they have, which changes nothing. */
static bool takes_writes(uint32_t offset)
{
	uint32_t start = offset - offset % HBS_CHIP_WRITE_SIZE;

	return hbs_chip_program(start, (const void *)(FLASH_BASE + start), HBS_CHIP_WRITE_SIZE);
}

bool hbs_chip_open(uint32_t offset, uint32_t size)
{
	uint32_t before = nwrp_in_registers();
	uint32_t wanted = before | sectors(offset, size);

	if (!fits(offset, size) || is_execute_only_mode()) {
		return false;
	}
	if (wanted == before) {
		return true;
	}
	/*
	 * The STM32F405/407 is known to obey the register, whatever the option bytes hold. That
	 * needs no programming, and a power cut closes the range again. ST does not promise it, so
	 * it is tried.
	 */
	if (!DUAL_BANK && set_options(wanted, false) && takes_writes(offset) &&
	    takes_writes(offset + size - 1)) {
		return true;
	}
	if (set_options(wanted, true)) {
		return true;
	}
	(void)set_options(before, false);
	return false;
}

/* At read protection level 2 the option bytes can never change again. */
bool hbs_chip_can_lock(void)
{
	return !is_execute_only_mode() && (OPTCR & OPTCR_RDP) != OPTCR_LEVEL_2;
}

bool hbs_chip_protect(uint32_t offset, uint32_t size)
{
	return fits(offset, size) && set_options(nwrp_stored() & ~sectors(offset, size), true);
}

/*
 * With the option register shut, nothing can change nWRP, SPRMOD or BFB2, or lower the read
 * protection, which would erase the chip. A protected sector also rules out a mass erase.
 */
bool hbs_chip_lock(uint32_t offset, uint32_t size)
{
	return hbs_chip_protect(offset, size) && !unlock_options(true);
}
