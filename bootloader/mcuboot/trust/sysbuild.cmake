# Hands the trust list to the bootloader and to the images that it boots.
#
# SPDX-License-Identifier: Apache-2.0

if(NOT SB_CONFIG_BOOT_HBS_TRUST)
  if(NOT "${SB_CONFIG_BOOT_HBS_TRUST_LISTS}" STREQUAL "")
    message(FATAL_ERROR "mcuboot-hbs: SB_CONFIG_BOOT_HBS_TRUST_LISTS is set, but this bootloader "
      "would ignore those lists. Name the factory's list in SB_CONFIG_BOOT_HBS_TRUST_FILE."
    )
  endif()
elseif(NOT SB_CONFIG_BOOT_HBS_LOCK AND NOT SB_CONFIG_BOOT_HBS_TRUST_UNLOCKED)
  message(FATAL_ERROR "mcuboot-hbs: without SB_CONFIG_BOOT_HBS_LOCK, the application can overwrite "
    "the trust list and so undo a revocation. To accept that, as on a board that has no lock, add "
    "SB_CONFIG_BOOT_HBS_TRUST_UNLOCKED=y."
  )
elseif(NOT "${SB_CONFIG_BOOT_HBS_TRUST_FILE}" STREQUAL ""
       AND NOT "${SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES}" STREQUAL "")
  message(FATAL_ERROR "mcuboot-hbs: the bootloader trusts only the keys of its trust list. Move those "
    "of SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES into ${SB_CONFIG_BOOT_HBS_TRUST_FILE}."
  )
endif()

# Write to <file> a list in which each of the build's keys may sign everything.
function(hbs_write_default_list file key)
  hbs_find_keys(extra_keys "${SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES}")
  string(SUBSTRING "${BOARD}" 0 32 product)
  set(text "product = \"${product}\"\nserial = 1\n")
  foreach(path IN LISTS key extra_keys)
    string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" path "${path}")
    string(APPEND text "\n[[key]]\nfile = \"${path}\"\nmay = [\"trust\", \"bootloader\", \"images\"]\n")
  endforeach()
  file(CONFIGURE OUTPUT "${file}" CONTENT "@text@" @ONLY)
endfunction()

# hbs_configure_trust(<the signing key> <image>...)
function(hbs_configure_trust key)
  if(NOT SB_CONFIG_BOOT_HBS_TRUST)
    return()
  endif()
  hbs_find_lists(factory "${SB_CONFIG_BOOT_HBS_TRUST_FILE}")
  if(NOT factory)
    set(factory ${CMAKE_BINARY_DIR}/hbs/trust.toml)
    hbs_write_default_list(${factory} "${key}")
  endif()
  hbs_find_lists(carried "${SB_CONFIG_BOOT_HBS_TRUST_LISTS}")
  list(JOIN carried "," carried)

  set_config_bool(mcuboot CONFIG_BUILD_OUTPUT_HEX y)
  if(SB_CONFIG_BOOT_HBS_TRUST_UNLOCKED)
    set_config_bool(mcuboot CONFIG_BOOT_HBS_TRUST_UNLOCKED y)
  endif()
  foreach(image IN LISTS ARGN)
    set_config_string(${image} CONFIG_HBS_TRUST_FILE "${factory}")
    if(NOT image STREQUAL "mcuboot")
      set_config_string(${image} CONFIG_HBS_SIGN_TRUST_LISTS "${carried}")
    endif()
  endforeach()
endfunction()

# Put in <output> the most that the carried lists and their TLV headers add to an image.
function(hbs_carried_size output)
  set(total 0)
  hbs_find_lists(carried "${SB_CONFIG_BOOT_HBS_TRUST_LISTS}")
  foreach(file IN LISTS carried)
    file(SIZE "${file}" size)
    math(EXPR total "${total} + ${size}")
  endforeach()
  if(carried)
    # The header of the protected area, that of the lists' TLV, and the role's TLV.
    math(EXPR total "${total} + 4 + 4 + 40")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${carried})
  endif()
  set(${output} ${total} PARENT_SCOPE)
endfunction()
