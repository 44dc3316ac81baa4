# SPDX-License-Identifier: Apache-2.0

include(cmake/keys.cmake)
include(trust/list.cmake)

# West uses only a runner that the build has listed.
if(EXISTS ${ZEPHYR_CURRENT_MODULE_DIR}/boards/${BOARD}/platform.repl)
  set_property(GLOBAL APPEND PROPERTY ZEPHYR_RUNNERS hbs-renode)
  set(BOARD_SIM_RUNNER hbs-renode CACHE INTERNAL "The runner of west simulate")
endif()

if(CONFIG_MCUBOOT_BOOTUTIL_LIB)
  include(compat/compat.cmake)
endif()

if(CONFIG_HBS)
  include(cmake/library.cmake)
endif()

if(CONFIG_BOOT_HBS)
  include(cmake/bootloader.cmake)
endif()

add_subdirectory(trust)
add_subdirectory(updates)
add_subdirectory(${ZEPHYR_CURRENT_MODULE_DIR}/boards/chips chips)
add_subdirectory_ifdef(CONFIG_HBS_HAS_ENGINE ${ZEPHYR_CURRENT_MODULE_DIR}/boards/engines engines)
add_subdirectory_ifdef(CONFIG_BOOT_HBS_FIRST_STAGE ../first-stage first-stage)

if(CONFIG_HBS_SIGN AND CONFIG_BOOTLOADER_MCUBOOT)
  set_target_properties(zephyr_property_target PROPERTIES
    SIGNING_SCRIPT ${CMAKE_CURRENT_LIST_DIR}/cmake/signing.cmake
  )

  function(hbs_check_signing_script_ran)
    get_property(ran GLOBAL PROPERTY HBS_SIGNING_SCRIPT_RAN)
    if(NOT ran)
      message(FATAL_ERROR "mcuboot-hbs: another SIGNING_SCRIPT is set, so this image would get no "
        "hash-based signature. Name that script in HBS_SIGNING_SCRIPT instead, as "
        "docs/how-to/west.md describes. That page also lists the scripts of nRF Connect SDK that "
        "cannot be used."
      )
    endif()
  endfunction()
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL hbs_check_signing_script_ran)
endif()
