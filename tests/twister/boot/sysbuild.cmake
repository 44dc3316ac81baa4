# SPDX-License-Identifier: Apache-2.0

# Sysbuild reads this file again for a second image from this folder.
include_guard(GLOBAL)

function(add_overlay image)
  list(TRANSFORM ARGN REPLACE ".+" "${APP_DIR}/overlays/\\0.overlay")
  set(${image}_EXTRA_DTC_OVERLAY_FILE ${ARGN} CACHE INTERNAL "")
endfunction()

# These boards come without partitions.
if(EXISTS ${APP_DIR}/overlays/${BOARD}.overlay)
  add_overlay(mcuboot ${BOARD})
  add_overlay(${DEFAULT_IMAGE} ${BOARD} slot0)
endif()

if(BOARD STREQUAL "riscv32_virtual")
  foreach(image mcuboot ${DEFAULT_IMAGE})
    set(${image}_EXTRA_ZEPHYR_MODULES ${EXTRA_ZEPHYR_MODULES} ${APP_DIR}/riscv CACHE INTERNAL "")
  endforeach()
endif()

foreach(engine psa crypto)
  string(TOUPPER ${engine} name)
  if(SB_CONFIG_BOOT_HBS_ENGINE_${name})
    set(mcuboot_EXTRA_CONF_FILE ${mcuboot_EXTRA_CONF_FILE} ${APP_DIR}/engines/${engine}.conf
      CACHE INTERNAL ""
    )
  endif()
endforeach()

# Without threads there is less to compile, but the K64F's flash driver needs them.
if(NOT BOARD STREQUAL "frdm_k64f")
  set_config_bool(mcuboot CONFIG_MULTITHREADING n)
endif()

if(SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP OR SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP_WITH_REVERT
   OR SB_CONFIG_MCUBOOT_MODE_FIRMWARE_UPDATER)
  # The same application, linked for the second slot.
  ExternalZephyrProject_Add(APPLICATION slot1 SOURCE_DIR ${APP_DIR} BUILD_ONLY TRUE)
  add_overlay(slot1 slot1)
  set_config_bool(slot1 CONFIG_BOOTLOADER_MCUBOOT y)
  set_config_bool(slot1 CONFIG_MCUBOOT_BOOTLOADER_MODE_DIRECT_XIP y)
elseif(SB_CONFIG_MCUBOOT_MODE_RAM_LOAD)
  add_overlay(mcuboot upper_ram)
  add_overlay(${DEFAULT_IMAGE} lower_ram)
elseif(mcuboot_CONFIG_UPDATEABLE_IMAGE_NUMBER EQUAL 2)
  add_overlay(mcuboot two_images)
  add_overlay(${DEFAULT_IMAGE} two_images)
endif()

if(mcuboot_CONFIG_BOOT_GO_HOOKS)
  set(mcuboot_EXTRA_ZEPHYR_MODULES ${EXTRA_ZEPHYR_MODULES} ${APP_DIR}/hooks CACHE INTERNAL "")
endif()

if(mcuboot_CONFIG_BOOT_FIH_PROFILE_HIGH)
  set(seed ${APP_DIR}/fih_seed)
  set(mcuboot_EXTRA_ZEPHYR_MODULES ${EXTRA_ZEPHYR_MODULES} ${seed} CACHE INTERNAL "")
  set(conf ${seed}/mbedtls.conf)
  if(TEST_HAS_TF_PSA_CRYPTO)
    set(conf ${seed}/psa.conf)
  endif()
  set(mcuboot_EXTRA_CONF_FILE ${mcuboot_EXTRA_CONF_FILE} ${conf} CACHE INTERNAL "")
endif()
