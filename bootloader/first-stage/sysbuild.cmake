# Hands the first stage's settings to MCUboot's image, which builds it.
#
# SPDX-License-Identifier: Apache-2.0

# Put in <output> the key that signs MCUboot. <key> is the application's.
function(hbs_bootloader_key output key)
  hbs_find_keys(own "${SB_CONFIG_BOOT_HBS_BOOTLOADER_KEY_FILE}")
  if(NOT own)
    set(own "${key}")
  endif()
  set(${output} "${own}" PARENT_SCOPE)
endfunction()

function(hbs_configure_first_stage key)
  if(NOT SB_CONFIG_BOOT_HBS_FIRST_STAGE)
    return()
  elseif(NOT SB_CONFIG_BOOT_HBS_LOCK)
    message(FATAL_ERROR "mcuboot-hbs: a first stage needs SB_CONFIG_BOOT_HBS_LOCK, or else the "
      "application could replace it. It runs on the K64F and the STM32F4."
    )
  endif()
  hbs_bootloader_key(key "${key}")
  set_config_bool(mcuboot CONFIG_BOOT_HBS_FIRST_STAGE y)
  set_config_string(mcuboot CONFIG_BOOT_HBS_BOOTLOADER_KEY_FILE "${key}")
  set_config_string(mcuboot CONFIG_BOOT_HBS_BOOTLOADER_VERSION "${SB_CONFIG_BOOT_HBS_BOOTLOADER_VERSION}")
  set_config_int(mcuboot CONFIG_BOOT_HBS_BOOTLOADER_TUNE ${SB_CONFIG_BOOT_HBS_TUNE})
  set_config_int(mcuboot CONFIG_BOOT_HBS_TRIAL_SECONDS ${SB_CONFIG_BOOT_HBS_TRIAL_SECONDS})
  # Room for the image header, which also keeps the vector table aligned.
  set_config_int(mcuboot CONFIG_ROM_START_OFFSET 0x200)
endfunction()
