/*
 * The K64F's flash, through NXP's fsl_ftfx driver.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <fsl_flash.h>
#include <zephyr/linker/section_tags.h>

#include "hostile.h"

#define ERASE_BLOCK 0x08

static flash_config_t *driver(void)
{
	static flash_config_t config;

	FLASH_Init(&config);
	/* The driver leaves this at 0, and then skips FPROT and reports success. */
	config.ftfxConfig[0].flashDesc.feature.ProtRegBits = 32;
	return &config;
}

static uint32_t erase(uint32_t offset, uint32_t unused)
{
	return FLASH_Erase(driver(), offset, FSL_FEATURE_FLASH_PFLASH_BLOCK_SECTOR_SIZE,
			   kFLASH_ApiEraseKey);
}

static uint32_t program(uint32_t offset, uint32_t source)
{
	return FLASH_Program(driver(), offset, (uint8_t *)source, 8);
}

static uint32_t erase_all(uint32_t unused, uint32_t also_unused)
{
	return FLASH_EraseAll(driver(), kFLASH_ApiEraseKey);
}

/* The driver has no call for this command. */
static __ramfunc uint32_t erase_half(uint32_t half, uint32_t unused)
{
	FTFE->FSTAT = FTFE_FSTAT_ACCERR_MASK | FTFE_FSTAT_FPVIOL_MASK;
	*(volatile uint32_t *)&FTFE->FCCOB3 =
		ERASE_BLOCK << 24 | half * FSL_FEATURE_FLASH_PFLASH_BLOCK_SIZE;
	FTFE->FSTAT = FTFE_FSTAT_CCIF_MASK;
	while ((FTFE->FSTAT & FTFE_FSTAT_CCIF_MASK) == 0) {
	}
	return FTFE->FSTAT & ~FTFE_FSTAT_CCIF_MASK;
}

static uint32_t protection(uint32_t unused, uint32_t also_unused)
{
	pflash_prot_status_t status;

	FLASH_PflashGetProtection(driver(), &status);
	return ~status.protl;
}

static uint32_t set_protection(uint32_t regions, uint32_t unused)
{
	pflash_prot_status_t status = {.protl = ~regions};

	return FLASH_PflashSetProtection(driver(), &status);
}

static uint32_t swap(uint32_t indicator, uint32_t enable)
{
	return FLASH_Swap(driver(), indicator, enable);
}

static uint32_t swap_state(uint32_t indicator, uint32_t unused)
{
	ftfx_swap_state_config_t state = {0};
	status_t status = FTFx_CMD_SwapControl(&driver()->ftfxConfig[0], indicator,
					       kFTFx_SwapControlOptionReportStatus, &state);

	return status != kStatus_FTFx_Success ? status : state.flashSwapState;
}

const struct command vendor_commands[] = {
	{"erase", erase},
	{"program", program},
	{"erase_all", erase_all},
	{"erase_half", erase_half},
	{"protection", protection},
	{"set_protection", set_protection},
	{"swap", swap},
	{"swap_state", swap_state},
	{0},
};
