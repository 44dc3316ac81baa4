# Configurations of MCUboot and layouts that cannot keep a trust list.
#
# SPDX-License-Identifier: Apache-2.0

set(remedy "Use overwrite, swap or direct-XIP, or build without a trust list.")
if(CONFIG_BOOT_RAM_LOAD OR CONFIG_SINGLE_APPLICATION_SLOT_RAM_LOAD)
  message(FATAL_ERROR "mcuboot-hbs: RAM load cannot keep a trust list. MCUboot validates an image "
    "only as it loads it, which is too late to store a list before an update is looked at. ${remedy}"
  )
elseif(CONFIG_SINGLE_APPLICATION_SLOT OR CONFIG_BOOT_FIRMWARE_LOADER)
  message(FATAL_ERROR "mcuboot-hbs: this mode cannot keep a trust list. An update replaces the only "
    "application before it is validated, so one that the list refuses leaves none. ${remedy}"
  )
elseif(CONFIG_BOOT_DIRECT_XIP AND CONFIG_UPDATEABLE_IMAGE_NUMBER GREATER 1)
  message(FATAL_ERROR "mcuboot-hbs: direct-XIP with several images cannot keep a trust list. An unmet "
    "dependency sends MCUboot back to the other slot, whose key a list may have revoked. Use "
    "overwrite or swap, or build without a trust list."
  )
endif()

if(NOT CONFIG_BOOT_HBS_LOCK AND NOT CONFIG_BOOT_HBS_TRUST_UNLOCKED)
  message(FATAL_ERROR "mcuboot-hbs: without CONFIG_BOOT_HBS_LOCK, the application can overwrite the "
    "trust list and so undo a revocation. Set it to y, or accept that with "
    "CONFIG_BOOT_HBS_TRUST_UNLOCKED=y."
  )
endif()

# Put in <output> whether a sector starts at <offset> of the flash that holds trust_partition.
function(hbs_starts_sector output offset)
  if(CONFIG_SOC_SERIES_STM32F2X OR CONFIG_SOC_SERIES_STM32F4X OR CONFIG_SOC_SERIES_STM32F7X)
    # These start with four small sectors and one that is as long as all four.
    set(small 16384)
    if(CONFIG_SOC_SERIES_STM32F7X AND CONFIG_FLASH_SIZE GREATER 512)
      set(small 32768)
    endif()
    math(EXPR sector "8 * ${small}")
    math(EXPR small_ones "4 * ${small}")
    if(offset LESS_EQUAL small_ones)
      set(sector ${small})
    endif()
  else()
    hbs_flash_property(sector erase-block-size 1 trust_partition)
  endif()
  math(EXPR rest "${offset} % ${sector}")
  string(COMPARE EQUAL ${rest} 0 starts)
  set(${output} ${starts} PARENT_SCOPE)
endfunction()

function(hbs_check_trust_partition)
  dt_nodelabel(path NODELABEL trust_partition)
  if(NOT path)
    message(FATAL_ERROR "mcuboot-hbs: a trust list needs a partition with the label trust_partition. "
      "docs/how-to/porting.md shows one."
    )
  endif()
  dt_chosen(internal PROPERTY "zephyr,flash")
  string(FIND "${path}" "${internal}/" position)
  hbs_flash_property(write write-block-size 1 trust_partition)
  math(EXPR rest "32 % ${write}")
  if(NOT position EQUAL 0 OR NOT rest EQUAL 0)
    message(FATAL_ERROR "mcuboot-hbs: trust_partition must be in the chip's own flash, whose "
      "write-block-size must divide 32."
    )
  endif()

  dt_prop(start PATH "${path}" PROPERTY "reg" INDEX 0 REQUIRED)
  hbs_partition_size(size trust_partition)
  math(EXPR middle "${start} + ${size} / 2")
  math(EXPR end "${start} + ${size}")
  foreach(offset ${start} ${middle} ${end})
    hbs_starts_sector(starts ${offset})
    # A record is at most HBS_STORE_RECORD_SIZE bytes long.
    if(NOT starts OR size LESS 4416)
      message(FATAL_ERROR "mcuboot-hbs: each half of trust_partition must be whole sectors and at "
        "least 2208 bytes long, so that one keeps the list while the other is erased."
      )
    endif()
  endforeach()
endfunction()

hbs_check_trust_partition()
