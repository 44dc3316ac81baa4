# SPDX-License-Identifier: Apache-2.0

if(CONFIG_HBS_TRUST_SERIAL)
  zephyr_include_directories(../updates/include ../../hbs/include)
  zephyr_library_named(hbs_trust_serial)
  zephyr_library_sources(serial.c)
endif()

if(CONFIG_BOOT_HBS_TRUST)
  include(checks.cmake)
  include(bootloader.cmake)
endif()
