/*
 * The STM32F4's flash, through ST's HAL.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <soc.h>
#include <zephyr/drivers/flash.h>
#include <zephyr/sys/util.h>

#include "hostile.h"

#define BANK_SECTORS 12

#if defined(FLASH_BANK_2)
#define ALL_BANKS FLASH_BANK_BOTH
#else
#define ALL_BANKS FLASH_BANK_1
#endif

static void unlock(void)
{
	HAL_FLASH_Unlock();
	__HAL_FLASH_CLEAR_FLAG(FLASH->SR);
}

static uint32_t lock(HAL_StatusTypeDef status)
{
	HAL_FLASH_Lock();
	return status == HAL_OK ? 0 : HAL_FLASH_GetError();
}

static uint32_t run_erase(FLASH_EraseInitTypeDef request)
{
	uint32_t failed_sector;

	request.VoltageRange = FLASH_VOLTAGE_RANGE_3;
	unlock();
	return lock(HAL_FLASHEx_Erase(&request, &failed_sector));
}

static uint32_t erase(uint32_t offset, uint32_t unused)
{
	struct flash_pages_info page;

	flash_get_page_info_by_offs(DEVICE_DT_GET(DT_CHOSEN(zephyr_flash_controller)), offset,
				    &page);
	return run_erase((FLASH_EraseInitTypeDef){
		.TypeErase = FLASH_TYPEERASE_SECTORS, .Sector = page.index, .NbSectors = 1});
}

static uint32_t erase_all(uint32_t unused, uint32_t also_unused)
{
	return run_erase((FLASH_EraseInitTypeDef){.TypeErase = FLASH_TYPEERASE_MASSERASE,
						  .Banks = ALL_BANKS});
}

static uint32_t erase_half(uint32_t half, uint32_t unused)
{
	return run_erase((FLASH_EraseInitTypeDef){.TypeErase = FLASH_TYPEERASE_MASSERASE,
						  .Banks = FLASH_BANK_1 << half});
}

static uint32_t program(uint32_t offset, uint32_t source)
{
	HAL_StatusTypeDef status = HAL_OK;

	unlock();
	for (uint32_t at = 0; status == HAL_OK && at < 8; at += 4) {
		status = HAL_FLASH_Program(FLASH_TYPEPROGRAM_WORD, FLASH_BASE + offset + at,
					   *(const uint32_t *)(source + at));
	}
	return lock(status);
}

/* An attacker carries on even if the option register has refused its keys. */
static uint32_t unlock_options(void)
{
	__HAL_FLASH_CLEAR_FLAG(FLASH->SR);
	HAL_FLASH_OB_Unlock();
	return FLASH->OPTCR & FLASH_OPTCR_OPTLOCK;
}

static uint32_t launch(uint32_t status)
{
	status |= HAL_FLASH_OB_Launch();
	HAL_FLASH_OB_Lock();
	return status;
}

static uint32_t protection(uint32_t unused, uint32_t also_unused)
{
	FLASH_OBProgramInitTypeDef options;

	HAL_FLASHEx_OBGetConfig(&options);
	return ~options.WRPSector & BIT_MASK(BANK_SECTORS);
}

/* With `only_register`, the option bytes are not programmed. */
static uint32_t set_protection(uint32_t sectors, uint32_t only_register)
{
	FLASH_OBProgramInitTypeDef options = {.OptionType = OPTIONBYTE_WRP,
					      .WRPState = OB_WRPSTATE_DISABLE,
					      .WRPSector = BIT_MASK(BANK_SECTORS),
					      .Banks = FLASH_BANK_1};
	uint32_t status = unlock_options();

	status |= HAL_FLASHEx_OBProgram(&options);
	if (sectors != 0) {
		options.WRPState = OB_WRPSTATE_ENABLE;
		options.WRPSector = sectors;
		status |= HAL_FLASHEx_OBProgram(&options);
	}
	return only_register ? status : launch(status);
}

static uint32_t read_level(uint32_t unused, uint32_t also_unused)
{
	FLASH_OBProgramInitTypeDef options;

	HAL_FLASHEx_OBGetConfig(&options);
	return options.RDPLevel;
}

static uint32_t set_read_level(uint32_t level, uint32_t unused)
{
	FLASH_OBProgramInitTypeDef options = {.OptionType = OPTIONBYTE_RDP, .RDPLevel = level};
	uint32_t status = unlock_options();

	return launch(status | HAL_FLASHEx_OBProgram(&options));
}

#if defined(FLASH_BANK_2)
static uint32_t swap(uint32_t unused, uint32_t enable)
{
	FLASH_AdvOBProgramInitTypeDef options = {.OptionType = OPTIONBYTE_BOOTCONFIG,
						 .BootConfig = enable ? OB_DUAL_BOOT_ENABLE
								      : OB_DUAL_BOOT_DISABLE};
	uint32_t status = unlock_options();

	return launch(status | HAL_FLASHEx_AdvOBProgram(&options));
}

/* SPRMOD inverts nWRP, so exactly the sectors that were protected become writable. */
static uint32_t execute_only(uint32_t enable, uint32_t unused)
{
	uint32_t status = unlock_options();

	return launch(status |
		      (enable ? HAL_FLASHEx_OB_SelectPCROP() : HAL_FLASHEx_OB_DeSelectPCROP()));
}
#endif

const struct command vendor_commands[] = {
	{"erase", erase},
	{"program", program},
	{"erase_all", erase_all},
	{"erase_half", erase_half},
	{"protection", protection},
	{"set_protection", set_protection},
	{"read_level", read_level},
	{"set_read_level", set_read_level},
#if defined(FLASH_BANK_2)
	{"swap", swap},
	{"execute_only", execute_only},
#endif
	{0},
};
