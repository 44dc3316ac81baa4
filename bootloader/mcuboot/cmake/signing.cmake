# The SIGNING_SCRIPT of an image.
#
# Zephyr's own script still decides which files are signed and with which options, so this follows
# each Zephyr version. Its commands go into a recipe instead of into the build; the build and
# "west hbs-sign" both run that recipe. sign-tool/west/recipe.py describes the file.
#
# SPDX-License-Identifier: Apache-2.0

# Zephyr derives the image's version from the VERSION file only when it makes a new .config.
function(hbs_refuse_stale_version)
  set(version "${CONFIG_MCUBOOT_IMGTOOL_SIGN_VERSION}")
  if(version STREQUAL "${APP_VERSION_TWEAK_STRING}")
    set(HBS_VERSION_FROM_FILE "${version}" CACHE INTERNAL "The version that VERSION last supplied")
  elseif(version STREQUAL "${HBS_VERSION_FROM_FILE}")
    message(FATAL_ERROR "mcuboot-hbs: the VERSION file has changed, but this build folder would "
      "still sign the image as ${version}. Build with --pristine."
    )
  endif()
endfunction()

# Put in <output> the longest signed image that MCUboot takes in this image's slot, or 0.
function(hbs_signing_limit output)
  set(${output} ${CONFIG_HBS_SIGN_MAX_SIZE} PARENT_SCOPE)
  dt_chosen(linked_for PROPERTY "zephyr,code-partition")
  separate_arguments(limits UNIX_COMMAND "${CONFIG_HBS_SIGN_MAX_SIZES}")
  set(number 0)
  foreach(limit IN LISTS limits)
    dt_nodelabel(slot NODELABEL slot${number}_partition)
    if(slot AND slot STREQUAL linked_for)
      set(${output} ${limit} PARENT_SCOPE)
    endif()
    math(EXPR number "${number} + 2")
  endforeach()
endfunction()

function(hbs_signing_tasks)
  hbs_find_keys(key "${CONFIG_HBS_SIGN_KEY_FILE}")
  list(LENGTH key count)
  if(NOT count EQUAL 1)
    message(FATAL_ERROR "mcuboot-hbs: CONFIG_HBS_SIGN_KEY_FILE must name one key.")
  endif()

  if(CONFIG_BUILD_OUTPUT_BIN AND CONFIG_BUILD_OUTPUT_HEX AND NOT CONFIG_BUILD_OUTPUT_HEX_GAP_FILL
     AND CONFIG_BUILD_GAP_FILL_PATTERN AND NOT CONFIG_BUILD_GAP_FILL_PATTERN MATCHES "^0[xX][fF][fF]$")
    message(FATAL_ERROR "mcuboot-hbs: with this CONFIG_BUILD_GAP_FILL_PATTERN the bin and the hex "
      "differ, and would cost a leaf each. Set CONFIG_BUILD_OUTPUT_HEX_GAP_FILL=y."
    )
  endif()

  get_property(earlier_commands GLOBAL PROPERTY extra_post_build_commands)
  set_property(GLOBAL PROPERTY extra_post_build_commands "")
  set(IMGTOOL "<imgtool>")
  hbs_signing_limit(limit)
  if(limit)
    # That limit has the real trailer in it. imgtool would allow for one of 128 sectors.
    string(PREPEND CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS
      "--max-size ${limit} --max-sectors 1 "
    )
  endif()
  if(CONFIG_MCUBOOT_BOOTLOADER_MODE_DIRECT_XIP OR CONFIG_MCUBOOT_BOOTLOADER_MODE_DIRECT_XIP_WITH_REVERT
     OR CONFIG_MCUBOOT_BOOTLOADER_MODE_FIRMWARE_UPDATER)
    # In these modes either slot can run, so the bootloader wants each image signed for its own.
    dt_chosen(partition PROPERTY "zephyr,code-partition")
    dt_prop(offset PATH "${partition}" PROPERTY "reg" INDEX 0 REQUIRED)
    string(PREPEND CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS "--rom-fixed ${offset} ")
  endif()
  if("${CONFIG_MCUBOOT_SIGNATURE_KEY_FILE}" STREQUAL "")
    set(CONFIG_MCUBOOT_GENERATE_UNSIGNED_IMAGE y)
    # Zephyr then does not look for the encryption key either.
    hbs_find_keys(CONFIG_MCUBOOT_ENCRYPTION_KEY_FILE "${CONFIG_MCUBOOT_ENCRYPTION_KEY_FILE}")
  endif()
  include(${ZEPHYR_BASE}/cmake/mcuboot.cmake)

  get_property(commands GLOBAL PROPERTY extra_post_build_commands)
  if(NOT IMGTOOL IN_LIST commands)
    message(FATAL_ERROR "mcuboot-hbs: there is nothing to sign. Set CONFIG_BUILD_OUTPUT_BIN or "
      "CONFIG_BUILD_OUTPUT_HEX."
    )
  endif()
  list(JOIN commands "\n" lines)
  set(recipe ${ZEPHYR_BINARY_DIR}/hbs-sign.recipe)
  file(GENERATE OUTPUT ${recipe} CONTENT "${key}\n${CONFIG_HBS_SIGN_TUNE}\n${lines}\n")

  set_property(GLOBAL PROPERTY extra_post_build_commands ${earlier_commands}
    COMMAND ${PYTHON_EXECUTABLE} ${ZEPHYR_MCUBOOT_HBS_MODULE_DIR}/sign-tool/west/recipe.py ${recipe}
  )
  set_property(GLOBAL PROPERTY HBS_SIGNING_SCRIPT_RAN TRUE)

  # The signing is a step of the link, so another key at the same path has to cause a link.
  string(REGEX MATCHALL "\n--(key|encrypt)\n[^\n]+" classical_keys "${lines}")
  list(TRANSFORM classical_keys REPLACE "\n.*\n" "")
  set_property(TARGET ${logical_target_for_zephyr_elf} APPEND PROPERTY
    LINK_DEPENDS ${key} ${classical_keys} ${recipe}
  )
endfunction()

hbs_refuse_stale_version()
hbs_signing_tasks()
