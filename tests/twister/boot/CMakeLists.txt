# SPDX-License-Identifier: Apache-2.0

cmake_minimum_required(VERSION 3.20.0)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(hbs_boot_test)

target_sources(app PRIVATE src/main.c)
target_sources_ifdef(CONFIG_TEST_HAL_HASH app PRIVATE hal_hash/hal_hash.c)

if(CONFIG_TEST_HOSTILE)
  target_sources(app PRIVATE hostile/shell.c)
  target_sources_ifdef(CONFIG_SOC_FAMILY_KINETIS app PRIVATE hostile/nxp.c)
  target_sources_ifdef(CONFIG_SOC_FAMILY_STM32 app PRIVATE hostile/st.c)
endif()
