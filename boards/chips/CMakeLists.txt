# SPDX-License-Identifier: Apache-2.0

zephyr_include_directories(include)

if(CONFIG_HBS_CHIP)
  zephyr_library_named(hbs_chip)
  zephyr_library_sources_ifdef(CONFIG_SOC_MK64F12 k64f.c)
  zephyr_library_sources_ifdef(CONFIG_SOC_SERIES_STM32F4X stm32f4.c)
  zephyr_library_compile_definitions_ifdef(CONFIG_SOC_STM32F429XX HBS_STM32F42X)
  zephyr_library_compile_definitions_ifdef(CONFIG_SOC_STM32F439XX HBS_STM32F42X)
  zephyr_library_compile_definitions_ifdef(CONFIG_HBS_CHIP_ALLOW_BLOCK_SWAP
    HBS_CHIP_ALLOW_BLOCK_SWAP
  )
endif()

if(CONFIG_BOOT_HBS_LOCK)
  if(NOT CONFIG_HBS_CHIP AND NOT CONFIG_BOOT_HBS_LOCK_CUSTOM)
    message(FATAL_ERROR "mcuboot-hbs: SB_CONFIG_BOOT_HBS_LOCK is set, but this module cannot lock "
      "the flash of the ${CONFIG_SOC}. docs/how-to/porting.md says how a board supplies its own lock."
    )
  endif()
  target_sources(app PRIVATE ${ZEPHYR_CURRENT_MODULE_DIR}/bootloader/mcuboot/src/lock.c)
endif()
