# The SIGNING_SCRIPT of an image.
#
# Zephyr's own script still decides which files are signed and with which options, so this follows
# each Zephyr version. Its commands go into a recipe instead of into the build; the build and
# "west hbs-sign" both run that recipe. sign-tool/west/hbs_west/recipe.py describes the file.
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

# Put in <output> the recipe's lines for the lists that the image carries and for its number, after
# making sure that a device with the factory's list would accept <key> for it.
function(hbs_trust_options output key)
  set(options)
  dt_chosen(linked_for PROPERTY "zephyr,code-partition")
  foreach(slot RANGE 2 15)
    dt_nodelabel(path NODELABEL slot${slot}_partition)
    if(CONFIG_HBS_TRUST AND path AND path STREQUAL linked_for)
      math(EXPR number "${slot} / 2")
      list(APPEND options --image-number ${number})
    endif()
  endforeach()
  hbs_find_lists(lists "${CONFIG_HBS_SIGN_TRUST_LISTS}")
  foreach(list IN LISTS lists)
    list(APPEND options --trust "${list}")
  endforeach()

  if(CONFIG_HBS_TRUST)
    hbs_find_lists(factory "${CONFIG_HBS_TRUST_FILE}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${factory} ${lists})
    execute_process(
      COMMAND ${PYTHON_EXECUTABLE} ${ZEPHYR_MCUBOOT_HBS_MODULE_DIR}/sign-tool/west/trust_step.py
        "${factory}" "${key}" ${options}
      ERROR_VARIABLE fault RESULT_VARIABLE status
    )
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "mcuboot-hbs: ${fault}")
    endif()
  endif()
  list(TRANSFORM options PREPEND "\n")
  list(JOIN options "" options)
  set(${output} "${options}" PARENT_SCOPE)
endfunction()

# Put in <output> where the image's partition starts in its flash. CONFIG_FLASH_LOAD_OFFSET does not
# exist for a mapped partition, and dt_reg_addr() gives an address wherever the board has "ranges".
function(hbs_code_partition_offset output)
  dt_chosen(node PROPERTY "zephyr,code-partition")
  set(offset 0)
  while(TRUE)
    dt_prop(start PATH "${node}" PROPERTY "reg" INDEX 0 REQUIRED)
    math(EXPR offset "${offset} + ${start}")
    cmake_path(GET node PARENT_PATH node)
    dt_prop(compatible PATH "${node}" PROPERTY "compatible")
    if(NOT compatible MATCHES "fixed-subpartitions|zephyr,mapped-partition")
      break()
    endif()
  endwhile()
  set(${output} ${offset} PARENT_SCOPE)
endfunction()

# Put in <output> the commands that the script in HBS_SIGNING_SCRIPT, or else Zephyr's, would add to
# the build. They have <extra> in place of CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS.
function(hbs_record_commands output)
  # The bootloader may trust several classical keys, and the first one signs. Zephyr resolves no
  # relative path once it is told that an image without a classical signature is in order.
  foreach(symbol CONFIG_MCUBOOT_SIGNATURE_KEY_FILE CONFIG_MCUBOOT_ENCRYPTION_KEY_FILE)
    if(NOT "${${symbol}}" STREQUAL "" AND NOT (IS_ABSOLUTE "${${symbol}}" AND EXISTS "${${symbol}}"))
      hbs_find_keys(keys "${${symbol}}")
      list(GET keys 0 ${symbol})
    endif()
  endforeach()
  if("${CONFIG_MCUBOOT_SIGNATURE_KEY_FILE}" STREQUAL "")
    set(CONFIG_MCUBOOT_GENERATE_UNSIGNED_IMAGE y)
  endif()
  set(CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS "<extra>")
  set(IMGTOOL "<imgtool>")

  zephyr_get(script VAR HBS_SIGNING_SCRIPT SYSBUILD LOCAL)
  if(NOT script)
    set(script ${ZEPHYR_BASE}/cmake/mcuboot.cmake)
  endif()
  cmake_path(ABSOLUTE_PATH script BASE_DIRECTORY "${APPLICATION_SOURCE_DIR}")

  get_property(hbs_earlier_commands GLOBAL PROPERTY extra_post_build_commands)
  set_property(GLOBAL PROPERTY extra_post_build_commands "")
  set(hbs_output ${output})
  include(${script})
  get_property(commands GLOBAL PROPERTY extra_post_build_commands)
  set_property(GLOBAL PROPERTY extra_post_build_commands ${hbs_earlier_commands})
  set(${hbs_output} "${commands}" PARENT_SCOPE)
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

  hbs_record_commands(commands)
  if(NOT "<imgtool>" IN_LIST commands)
    message(FATAL_ERROR "mcuboot-hbs: there is nothing to sign. Set CONFIG_BUILD_OUTPUT_BIN or "
      "CONFIG_BUILD_OUTPUT_HEX. A script in HBS_SIGNING_SCRIPT must call \${IMGTOOL} in "
      "extra_post_build_commands."
    )
  endif()
  list(JOIN commands "\n" lines)

  # Ours come first, so that the application's options prevail.
  hbs_trust_options(ours "${key}")
  hbs_signing_limit(limit)
  if(limit)
    # That limit has the real trailer in it. imgtool would allow for one of 128 sectors.
    string(APPEND ours "\n--max-size\n${limit}\n--max-sectors\n1")
  endif()
  if(CONFIG_MCUBOOT_BOOTLOADER_MODE_DIRECT_XIP OR CONFIG_MCUBOOT_BOOTLOADER_MODE_DIRECT_XIP_WITH_REVERT
     OR CONFIG_MCUBOOT_BOOTLOADER_MODE_FIRMWARE_UPDATER OR CONFIG_HBS_SIGN_FOR_SLOT)
    # In these modes either slot can run, so the bootloader wants each image signed for the offset
    # of its own. Where the script has this option too, it may hold an address.
    hbs_code_partition_offset(offset)
    string(REGEX REPLACE "\n--rom-fixed\n[^\n]+" "" lines "${lines}")
    string(APPEND ours "\n--rom-fixed\n${offset}")
  endif()
  string(REPLACE "<imgtool>\nsign" "<imgtool>\nsign${ours}" lines "${lines}")
  string(REPLACE "<extra>" "<extra>${CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS}" lines "${lines}")
  string(REPLACE "${ZEPHYR_BINARY_DIR}/" "<dir>/" portable "${lines}")

  set(recipe ${ZEPHYR_BINARY_DIR}/hbs-sign.recipe)
  file(GENERATE OUTPUT ${recipe} CONTENT "${key}\n${CONFIG_HBS_SIGN_TUNE}\n${portable}\n")
  set_property(GLOBAL APPEND PROPERTY extra_post_build_commands COMMAND ${PYTHON_EXECUTABLE}
    ${ZEPHYR_MCUBOOT_HBS_MODULE_DIR}/sign-tool/west/build_step.py sign ${recipe}
  )
  set_property(GLOBAL PROPERTY HBS_SIGNING_SCRIPT_RAN TRUE)

  # The signing is a step of the link, so another key at the same path has to cause a link.
  string(REGEX MATCHALL "\n(-k|--key|--encrypt|--trust)\n[^\n]+" files "${lines}")
  list(TRANSFORM files REPLACE "\n.*\n" "")
  list(FILTER key EXCLUDE REGEX "^https://")
  set_property(TARGET ${logical_target_for_zephyr_elf} APPEND PROPERTY
    LINK_DEPENDS ${key} ${files} ${recipe}
  )
endfunction()

hbs_refuse_stale_version()
hbs_signing_tasks()
