# SPDX-License-Identifier: Apache-2.0

include(cmake/keys.cmake)
include(${ZEPHYR_CURRENT_MODULE_DIR}/boards/renode/runner.cmake)

if(CONFIG_MCUBOOT_BOOTUTIL_LIB)
  include(compat/compat.cmake)
endif()

if(CONFIG_HBS)
  include(cmake/library.cmake)
endif()

if(CONFIG_BOOT_HBS)
  include(cmake/bootloader.cmake)
endif()

if(CONFIG_HBS_SIGN AND CONFIG_BOOTLOADER_MCUBOOT)
  set_target_properties(zephyr_property_target PROPERTIES
    SIGNING_SCRIPT ${CMAKE_CURRENT_LIST_DIR}/cmake/signing.cmake
  )

  function(hbs_check_signing_script_ran)
    get_property(ran GLOBAL PROPERTY HBS_SIGNING_SCRIPT_RAN)
    if(NOT ran)
      message(FATAL_ERROR "mcuboot-hbs: another SIGNING_SCRIPT is set, so this image would get no "
        "hash-based signature. Include ${ZEPHYR_MCUBOOT_HBS_CMAKE_DIR}/cmake/signing.cmake from it."
      )
    endif()
  endfunction()
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL hbs_check_signing_script_ran)
endif()
