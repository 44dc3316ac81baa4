# Configurations of MCUboot that would skip the hash-based signature, or cannot work with it.
#
# SPDX-License-Identifier: Apache-2.0

if(CONFIG_BOOT_HBS_KEY_FILES MATCHES "^[ ,]*$" AND NOT CONFIG_BOOT_HBS_TRUST)
  message(FATAL_ERROR "mcuboot-hbs: CONFIG_BOOT_HBS_KEY_FILES names no key, so nothing could boot.")
endif()

# MCUboot's main branch keeps the number of the release before it.
set(newest_tried 2.4.0)
set(version ${APP_VERSION_MAJOR}.${APP_VERSION_MINOR}.${APP_PATCHLEVEL})
if(version VERSION_GREATER newest_tried AND NOT CONFIG_BOOT_HBS_ALLOW_UNTRIED_MCUBOOT)
  message(FATAL_ERROR "mcuboot-hbs: MCUboot ${version} is newer than ${newest_tried}, the newest "
    "that this module was run with. Update the module, or add "
    "SB_CONFIG_BOOT_HBS_ALLOW_UNTRIED_MCUBOOT=y and run the module's Twister suites yourself."
  )
endif()

if(NOT CONFIG_BOOT_VALIDATE_SLOT0)
  message(FATAL_ERROR "mcuboot-hbs: without CONFIG_BOOT_VALIDATE_SLOT0, MCUboot boots the primary "
    "slot without verifying it. Set it to y."
  )
endif()

# Any hook is refused, one of a later MCUboot too, unless it is known to leave validation alone.
# The check before the jump stops the rest at run time, but it sees only the first image.
set(harmless_hooks MCUBOOT_ACTION_HOOKS BOOT_FLASH_AREA_HOOKS FIND_NEXT_SLOT_HOOKS)
file(GLOB_RECURSE kconfig_files "${APPLICATION_SOURCE_DIR}/Kconfig*")
foreach(file IN LISTS kconfig_files)
  file(STRINGS "${file}" hooks REGEX "^(menu)?config [A-Z0-9_]*HOOK")
  list(TRANSFORM hooks REPLACE "^[a-z]+ ([A-Z0-9_]+).*" "\\1")
  list(REMOVE_ITEM hooks ${harmless_hooks})
  foreach(hook IN LISTS hooks)
    if("${CONFIG_${hook}}" STREQUAL "y" AND NOT CONFIG_BOOT_HBS_ALLOW_HOOKS)
      message(FATAL_ERROR "mcuboot-hbs: CONFIG_${hook} lets a hook accept an image without "
        "verifying it. Turn it off, or see CONFIG_BOOT_HBS_ALLOW_HOOKS."
      )
    endif()
  endforeach()
endforeach()

if(CONFIG_BOOT_SIGNATURE_TYPE_PURE)
  message(FATAL_ERROR "mcuboot-hbs: with CONFIG_BOOT_SIGNATURE_TYPE_PURE, MCUboot computes no "
    "image hash, and that hash is what the hash-based signature covers."
  )
endif()

if(NOT CONFIG_BOOT_IMG_HASH_ALG_SHA256)
  message(FATAL_ERROR "mcuboot-hbs: the hash-based signature covers the image's SHA-256 hash. "
    "Select CONFIG_BOOT_IMG_HASH_ALG_SHA256."
  )
endif()

if(CONFIG_BOOT_ENCRYPT_IMAGE AND CONFIG_MCUBOOT_SERIAL)
  hbs_sector_size(sector slot0_partition)
  if(sector GREATER_EQUAL CONFIG_MAIN_STACK_SIZE)
    message(FATAL_ERROR "mcuboot-hbs: serial recovery decrypts an upload on the stack, and a sector "
      "of ${sector} bytes does not fit there. Turn off encryption or CONFIG_MCUBOOT_SERIAL."
    )
  elseif(NOT CONFIG_BOOT_HBS_ALLOW_SERIAL_DECRYPTION)
    message(FATAL_ERROR "mcuboot-hbs: serial recovery decrypts an upload before anything validates "
      "it, and a forged header makes it overwrite the stack. Turn off encryption or "
      "CONFIG_MCUBOOT_SERIAL, or see CONFIG_BOOT_HBS_ALLOW_SERIAL_DECRYPTION."
    )
  endif()
endif()

if(CONFIG_BOOT_DECOMPRESSION)
  message(FATAL_ERROR "mcuboot-hbs: CONFIG_BOOT_DECOMPRESSION needs a second signature, over the "
    "decompressed image, and sign-tool makes none."
  )
endif()

if(CONFIG_BOOT_RAM_LOAD OR CONFIG_SINGLE_APPLICATION_SLOT_RAM_LOAD)
  set(loads_to_ram TRUE)
  if(NOT CONFIG_MULTIPLE_EXECUTABLE_RAM_REGIONS)
    zephyr_linker_sources(SECTIONS src/ram_load.ld)
  endif()
endif()

# MCUboot takes the slot's offset for its address.
if(CONFIG_BOOT_IMG_HASH_DIRECTLY_ON_STORAGE AND (loads_to_ram OR NOT CONFIG_FLASH_BASE_ADDRESS EQUAL 0))
  message(FATAL_ERROR "mcuboot-hbs: with RAM load, or flash that does not start at address 0, "
    "CONFIG_BOOT_IMG_HASH_DIRECTLY_ON_STORAGE can hash other bytes than those that boot."
  )
endif()

if(CONFIG_BOOT_IMG_HASH_DIRECTLY_ON_STORAGE AND CONFIG_BOOT_SWAP_USING_OFFSET)
  message(FATAL_ERROR "mcuboot-hbs: CONFIG_BOOT_IMG_HASH_DIRECTLY_ON_STORAGE hashes from the start "
    "of a slot, and swap using offset keeps an update one sector further in, so every update would "
    "be refused."
  )
endif()
