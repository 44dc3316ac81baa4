# Hands the settings of sysbuild.conf to the bootloader and to the images that it boots.
#
# SPDX-License-Identifier: Apache-2.0

if(NOT SB_CONFIG_BOOT_HBS)
  foreach(keys SB_CONFIG_BOOT_HBS_KEY_FILE SB_CONFIG_BOOT_HBS_TRUST_FILE)
    if(NOT "${${keys}}" STREQUAL "")
      message(FATAL_ERROR "mcuboot-hbs: ${keys} is set, but nothing would verify its signatures. "
        "Add SB_CONFIG_BOOT_HBS=y."
      )
    endif()
  endforeach()
  return()
endif()

if(NOT SB_CONFIG_BOOTLOADER_MCUBOOT)
  message(FATAL_ERROR "mcuboot-hbs: without a bootloader nothing would verify the signature. "
    "Add SB_CONFIG_BOOTLOADER_MCUBOOT=y."
  )
endif()

if(SB_CONFIG_BOOT_ENCRYPTION)
  if(SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP OR SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP_WITH_REVERT
     OR SB_CONFIG_MCUBOOT_MODE_FIRMWARE_UPDATER)
    message(FATAL_ERROR "mcuboot-hbs: in this mode MCUboot runs an image where it lies, so it "
      "cannot be encrypted."
    )
  elseif("${SB_CONFIG_BOOT_ENCRYPTION_KEY_FILE}" STREQUAL "")
    message(FATAL_ERROR "mcuboot-hbs: encryption needs SB_CONFIG_BOOT_ENCRYPTION_KEY_FILE. Make "
      "the key with `sign-tool keygen -t ecdsa-p256 -k encryption.pem`."
    )
  endif()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/../cmake/keys.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../trust/sysbuild.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../../first-stage/sysbuild.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/partitions.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/signing.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/updates.cmake)

# With a key of another kind the build would succeed, and MCUboot could decrypt no update.
function(hbs_check_encryption_key)
  if(SB_CONFIG_BOOT_SIGNATURE_TYPE_RSA)
    set(kind rsa)
  elseif(SB_CONFIG_BOOT_SIGNATURE_TYPE_ED25519)
    set(kind x25519)
  else()
    set(kind ecdsa)
  endif()
  hbs_find_keys(key "${SB_CONFIG_BOOT_ENCRYPTION_KEY_FILE}")
  hbs_sign_tool(public getpub --key "${key}")
  if(NOT public MATCHES " ${kind}_pub_key")
    message(FATAL_ERROR "mcuboot-hbs: MCUboot cannot decrypt with ${key}. It takes an rsa-2048 key "
      "beside RSA signatures, an x25519 key beside Ed25519, and otherwise an ecdsa-p256 key."
    )
  endif()
endfunction()

function(hbs_configure_bootloader key)
  hbs_find_keys(extra_keys "${SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES}")
  string(JOIN "," keys "${key}" ${extra_keys})
  set_config_bool(mcuboot CONFIG_BOOT_HBS y)
  set_config_string(mcuboot CONFIG_BOOT_HBS_KEY_FILES "${keys}")
  set_config_bool(mcuboot CONFIG_HBS_RAMFUNC "${SB_CONFIG_BOOT_HBS_RAMFUNC}")
  foreach(symbol BOOT_HBS_KEEP_MCUBOOT_SHA256 BOOT_HBS_ALLOW_UNTRIED_MCUBOOT BOOT_HBS_LOCK
      BOOT_HBS_LOCK_CUSTOM)
    if(SB_CONFIG_${symbol})
      set_config_bool(mcuboot CONFIG_${symbol} y)
    endif()
  endforeach()
  foreach(engine STM32F4 PSA CRYPTO CUSTOM)
    if(SB_CONFIG_BOOT_HBS_ENGINE_${engine})
      set_config_bool(mcuboot CONFIG_HBS_ENGINE_${engine} y)
    endif()
  endforeach()
  if(SB_CONFIG_BOOT_HBS_PROFILE_SMALL)
    set_config_bool(mcuboot CONFIG_HBS_PROFILE_SMALL y)
  else()
    set_config_bool(mcuboot CONFIG_HBS_PROFILE_FAST y)
  endif()

  # MCUboot would look for a relative classical key in its own tree, and the application in its own.
  foreach(symbol BOOT_SIGNATURE_KEY_FILE BOOT_ENCRYPTION_KEY_FILE)
    hbs_find_keys(classical "${SB_CONFIG_${symbol}}")
    if(classical)
      list(JOIN classical "," classical)
      set_config_string(mcuboot CONFIG_${symbol} "${classical}")
    endif()
  endforeach()
endfunction()

# The bootloader is configured first, and works out what fits its slots. Tell the images.
function(hbs_hand_over_limits)
  sysbuild_get(limit IMAGE mcuboot VAR HBS_MAX_IMAGE_SIZE CACHE)
  set_config_int(${DEFAULT_IMAGE} CONFIG_HBS_SIGN_MAX_SIZE ${limit})
  sysbuild_get(limits IMAGE mcuboot VAR HBS_MAX_IMAGE_SIZES CACHE)
  sysbuild_get(wants_slot IMAGE mcuboot VAR CONFIG_MCUBOOT_CHECK_HEADER_LOAD_ADDRESS KCONFIG)
  sysbuild_get(in_ram IMAGE mcuboot VAR CONFIG_BOOT_IMAGE_EXECUTABLE_RAM_SIZE KCONFIG)
  set(images ${ARGN})
  list(REMOVE_ITEM images mcuboot)
  foreach(image IN LISTS images)
    set_config_string(${image} CONFIG_HBS_SIGN_MAX_SIZES "${limits}")
    if(wants_slot AND NOT in_ram)
      set_config_bool(${image} CONFIG_HBS_SIGN_FOR_SLOT y)
    endif()
  endforeach()

  # MCUboot's main branch passes these on only to images that a newer Zephyr names for it.
  sysbuild_get(footer IMAGE mcuboot VAR mcuboot_image_footer_size CACHE)
  sysbuild_get(update_footer IMAGE mcuboot VAR mcuboot_image_upgrade_footer_size CACHE)
  hbs_carried_size(carried)
  math(EXPR footer "${footer} + ${carried}" OUTPUT_FORMAT HEXADECIMAL)
  math(EXPR update_footer "${update_footer}" OUTPUT_FORMAT HEXADECIMAL)
  set_config_int(${DEFAULT_IMAGE} CONFIG_ROM_END_OFFSET ${footer})
  set_config_int(${DEFAULT_IMAGE} CONFIG_MCUBOOT_UPDATE_FOOTER_SIZE ${update_footer})
endfunction()

function(${SYSBUILD_CURRENT_MODULE_NAME}_pre_cmake)
  cmake_parse_arguments(ARG "" "" "IMAGES" ${ARGN})

  if("${SB_CONFIG_BOOT_HBS_KEY_FILE}" STREQUAL "")
    hbs_development_key(key "${SB_CONFIG_BOOT_HBS_DEV_KEY_TYPE}")
    message(WARNING "mcuboot-hbs: using the development key ${key}. "
      "Set SB_CONFIG_BOOT_HBS_KEY_FILE before you ship a device."
    )
  else()
    hbs_find_keys(key "${SB_CONFIG_BOOT_HBS_KEY_FILE}")
  endif()
  hbs_configure_bootloader("${key}")
  hbs_configure_trust("${key}" ${ARG_IMAGES})
  hbs_configure_first_stage("${key}")
  if(SB_CONFIG_BOOT_ENCRYPTION)
    hbs_check_encryption_key()
  endif()

  foreach(image IN LISTS ARG_IMAGES)
    hbs_add_partitions(${image})
    if(NOT image STREQUAL "mcuboot")
      set_config_bool(${image} CONFIG_HBS_SIGN y)
      set_config_string(${image} CONFIG_HBS_SIGN_KEY_FILE "${key}")
      set_config_int(${image} CONFIG_HBS_SIGN_TUNE ${SB_CONFIG_BOOT_HBS_TUNE})
    endif()
  endforeach()
endfunction()

function(${SYSBUILD_CURRENT_MODULE_NAME}_post_image_cmake)
  cmake_parse_arguments(ARG "" "IMAGE" "IMAGES" ${ARGN})
  hbs_check_partitions(${ARG_IMAGE})

  # With its own signature type at "none", an MCUboot without our check boots anything.
  sysbuild_get(is_mcuboot IMAGE ${ARG_IMAGE} VAR CONFIG_MCUBOOT KCONFIG)
  sysbuild_get(verifies IMAGE ${ARG_IMAGE} VAR CONFIG_BOOT_HBS KCONFIG)
  if((is_mcuboot OR ARG_IMAGE STREQUAL "mcuboot") AND NOT verifies)
    message(FATAL_ERROR "mcuboot-hbs: the bootloader image ${ARG_IMAGE} was configured without "
      "CONFIG_BOOT_HBS, so it would boot an image that has no hash-based signature."
    )
  endif()

  if(ARG_IMAGE STREQUAL "mcuboot")
    hbs_hand_over_limits(${ARG_IMAGES})
    hbs_describe_bootloader(${ARG_IMAGES})
  endif()
endfunction()
