# Builds the first stage beside MCUboot, with the same compiler but nothing else of Zephyr's, and signs
# MCUboot for it. tools/m4/first_stage.py builds it in the same way for the emulator.
#
# SPDX-License-Identifier: Apache-2.0

include(layout.cmake)

if(CONFIG_BOOT_DIRECT_XIP)
  message(FATAL_ERROR "mcuboot-hbs: a first stage takes a new MCUboot from the update slot, and in "
    "direct-XIP the application may be running there. Use overwrite or swap."
  )
elseif(CONFIG_BOOT_BOOTSTRAP)
  message(FATAL_ERROR "mcuboot-hbs: with CONFIG_BOOT_BOOTSTRAP, a new MCUboot that refuses the "
    "application erases the update slot, and with it the way back to the old MCUboot."
  )
elseif(NOT CONFIG_BOOT_HBS_LOCK)
  message(FATAL_ERROR "mcuboot-hbs: a first stage needs CONFIG_BOOT_HBS_LOCK, or else the "
    "application could replace it."
  )
elseif(NOT CONFIG_HBS_CHIP)
  message(FATAL_ERROR "mcuboot-hbs: there is no first stage for the ${CONFIG_SOC}.")
elseif(NOT CONFIG_BUILD_OUTPUT_BIN OR NOT CONFIG_BUILD_OUTPUT_HEX)
  message(FATAL_ERROR "mcuboot-hbs: MCUboot is uploaded as a bin and programmed as a hex. Set "
    "CONFIG_BUILD_OUTPUT_BIN and CONFIG_BUILD_OUTPUT_HEX for it."
  )
endif()

if(CONFIG_BOOT_ENCRYPT_IMAGE)
  message(WARNING "mcuboot-hbs: MCUboot holds the key that decrypts the applications, and an update "
    "of MCUboot is not encrypted. Keep its zephyr.signed.bin secret."
  )
endif()

set(out ${CMAKE_BINARY_DIR}/zephyr)
set(stem ${out}/${CONFIG_KERNEL_BIN_NAME})
set(library ${ZEPHYR_CURRENT_MODULE_DIR}/bootloader/hbs)
set(drivers ${ZEPHYR_CURRENT_MODULE_DIR}/boards/chips)
hbs_first_stage_layout()

function(hbs_build_first_stage)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  list(TRANSFORM layout PREPEND -D OUTPUT_VARIABLE options)
  list(APPEND options -DSTAGE_TRIAL_SECONDS=${CONFIG_BOOT_HBS_TRIAL_SECONDS})
  if(CONFIG_SOC_MK64F12)
    set(chip k64f.c)
    list(APPEND options -DSTAGE_K64F_FSEC=${CONFIG_KINETIS_FLASH_CONFIG_FSEC}
      -DSTAGE_K64F_FOPT=${CONFIG_KINETIS_FLASH_CONFIG_FOPT}
    )
  else()
    set(chip stm32f4.c)
  endif()
  if(CONFIG_SOC_STM32F429XX OR CONFIG_SOC_STM32F439XX)
    list(APPEND options -DHBS_STM32F42X)
  endif()
  if(CONFIG_HBS_PROFILE_SMALL)
    list(APPEND options -DHBS_PROFILE_SMALL)
  endif()
  dt_chosen(ram PROPERTY "zephyr,sram")
  dt_reg_addr(ram PATH "${ram}")

  set(includes ${here}/config ${CMAKE_BINARY_DIR}/hbs ${here}/src ${drivers}/include ${library}/include
    ${library}/src
  )
  list(TRANSFORM includes PREPEND -I)
  file(GLOB own ${here}/src/*.c)
  file(GLOB verifier ${library}/src/*.c ${library}/src/*.S ${library}/runtime.c)
  file(GLOB_RECURSE inputs ${here}/* ${library}/* ${drivers}/*)
  add_custom_command(OUTPUT ${out}/first_stage.elf ${out}/first_stage.bin ${out}/first_stage.hex
    COMMAND ${CMAKE_C_COMPILER} @${here}/flags ${options} ${includes}
      -Wl,--defsym=stage_flash=${STAGE_FLASH} -Wl,--defsym=stage_size=${STAGE_SIZE}
      -Wl,--defsym=stage_ram=${ram} -T${here}/link.ld
      ${own} ${here}/chips/${chip} ${drivers}/${chip} ${verifier} -lgcc -o ${out}/first_stage.elf
    COMMAND ${CMAKE_OBJCOPY} -O binary ${out}/first_stage.elf ${out}/first_stage.bin
    COMMAND ${CMAKE_OBJCOPY} -O ihex ${out}/first_stage.elf ${out}/first_stage.hex
    DEPENDS ${inputs} ${CMAKE_BINARY_DIR}/hbs/hbs_user_config.h
    COMMENT "Building the first stage"
    VERBATIM
  )
  add_custom_target(hbs_first_stage DEPENDS ${out}/first_stage.hex)
endfunction()

# sign-tool/west/hbs_west/recipe.py describes the file.
function(hbs_write_bootloader_recipe)
  set(version "${CONFIG_BOOT_HBS_BOOTLOADER_VERSION}")
  if(version STREQUAL "")
    set(version ${APP_VERSION_MAJOR}.${APP_VERSION_MINOR}.${APP_PATCHLEVEL})
  endif()
  get_property(product GLOBAL PROPERTY HBS_TRUST_PRODUCT)
  set(name <dir>/${CONFIG_KERNEL_BIN_NAME})
  string(JOIN "\n" sign COMMAND <imgtool> sign --role bootloader "--product=${product}"
    --version "${version}" --header-size ${CONFIG_ROM_START_OFFSET} --slot-size ${STAGE_ROOM}
    --overwrite-only --align 1
  )
  string(JOIN "\n" recipe "${CONFIG_BOOT_HBS_BOOTLOADER_KEY_FILE}" ${CONFIG_BOOT_HBS_BOOTLOADER_TUNE}
    "${sign}" ${name}.bin ${name}.signed.bin
    "${sign}" ${name}.hex ${name}.signed.hex
    COMMAND <merge> <dir>/first_stage.hex <dir>/hbs-trust.hex ${name}.signed.hex ${name}.factory.hex
  )
  file(CONFIGURE OUTPUT ${out}/hbs-sign.recipe CONTENT "@recipe@\n" @ONLY)
endfunction()

function(hbs_sign_bootloader stem)
  cmake_path(GET stem PARENT_PATH out)
  get_directory_property(elf DIRECTORY ${ZEPHYR_BASE} DEFINITION logical_target_for_zephyr_elf)
  set(key "${CONFIG_BOOT_HBS_BOOTLOADER_KEY_FILE}")
  list(FILTER key EXCLUDE REGEX "^(https://|pkcs11:)")
  add_custom_command(OUTPUT ${out}/hbs-sign.done
    COMMAND ${PYTHON_EXECUTABLE} ${ZEPHYR_MCUBOOT_HBS_MODULE_DIR}/sign-tool/west/build_step.py sign
      ${out}/hbs-sign.recipe
    COMMAND ${CMAKE_COMMAND} -E touch ${out}/hbs-sign.done
    DEPENDS ${elf} hbs_first_stage ${out}/first_stage.hex ${out}/hbs-trust.hex ${out}/hbs-sign.recipe
      ${key}
    COMMENT "Signing MCUboot"
    VERBATIM
  )
  add_custom_target(hbs_sign_bootloader ALL DEPENDS ${out}/hbs-sign.done)
endfunction()

execute_process(
  COMMAND ${PYTHON_EXECUTABLE} ${ZEPHYR_CURRENT_MODULE_DIR}/sign-tool/west/trust_step.py
    ${out}/hbs-trust.hex "${CONFIG_BOOT_HBS_BOOTLOADER_KEY_FILE}" --role bootloader
  ERROR_VARIABLE fault RESULT_VARIABLE status
)
if(NOT status EQUAL 0)
  string(REGEX REPLACE " Sign with a key of the list.*" "" fault "${fault}")
  message(FATAL_ERROR "mcuboot-hbs: ${fault} SB_CONFIG_BOOT_HBS_BOOTLOADER_KEY_FILE must name a key "
    "that SB_CONFIG_BOOT_HBS_TRUST_FILE lets sign bootloaders."
  )
endif()

hbs_build_first_stage()
hbs_write_bootloader_recipe()
cmake_language(EVAL CODE
  "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL hbs_sign_bootloader [[${stem}]])"
)
# A runner programs all three parts at once, because the first boot locks them.
set_target_properties(runners_yaml_props_target PROPERTIES
  hex_file ${stem}.factory.hex bin_file ${stem}.signed.bin
)

cmake_path(SET glue NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../mcuboot/src/first_stage.c)
target_sources(app PRIVATE ${glue})
set_property(SOURCE ${glue} TARGET_DIRECTORY app APPEND PROPERTY COMPILE_DEFINITIONS ${layout})
set(HBS_FIRST_STAGE_LAYOUT "${layout}" CACHE INTERNAL "What the first stage was built for")
