# Lets a newer MCUboot build on an older Zephyr. Applications compile a part of MCUboot too.
#
# SPDX-License-Identifier: Apache-2.0

if(NOT EXISTS ${ZEPHYR_BASE}/include/zephyr/devicetree/partitions.h)
  zephyr_include_directories(${CMAKE_CURRENT_LIST_DIR})
endif()
