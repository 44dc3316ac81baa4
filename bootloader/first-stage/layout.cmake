# Where the first stage finds everything. It never changes on a device, so neither may these places.
#
# SPDX-License-Identifier: Apache-2.0

# Set <name> and <name>_SIZE to the offset and the size of a partition of the chip's own flash.
function(hbs_first_stage_partition name label)
  dt_nodelabel(path NODELABEL ${label})
  dt_chosen(internal PROPERTY "zephyr,flash")
  string(FIND "${path}" "${internal}/" position)
  if(NOT position EQUAL 0)
    message(FATAL_ERROR "mcuboot-hbs: a first stage needs ${label} in the chip's own flash.")
  endif()
  dt_prop(offset PATH "${path}" PROPERTY "reg" INDEX 0 REQUIRED)
  hbs_partition_size(size ${label})
  set(${name} ${offset} PARENT_SCOPE)
  set(${name}_SIZE ${size} PARENT_SCOPE)
endfunction()

# Set each STAGE_* variable that the C code knows as a macro, and list them in `layout` as NAME=VALUE.
function(hbs_first_stage_layout)
  hbs_first_stage_partition(stage first_stage_partition)
  hbs_first_stage_partition(STORE trust_partition)
  hbs_first_stage_partition(INSTALLED boot_partition)
  hbs_first_stage_partition(UPDATE slot1_partition)
  hbs_sector_size(SECTOR_SIZE slot1_partition)
  dt_chosen(flash PROPERTY "zephyr,flash")
  dt_reg_addr(FLASH PATH "${flash}")
  set(SIZE ${stage_SIZE})
  set(ROOM ${INSTALLED_SIZE})
  math(EXPR TRAILER "${UPDATE} + ${UPDATE_SIZE} - ${SECTOR_SIZE}")
  math(EXPR LOCKED_END "${INSTALLED} + ${ROOM}")
  if(STORE GREATER INSTALLED)
    math(EXPR LOCKED_END "${STORE} + ${STORE_SIZE}")
  endif()

  # The K64F cannot reopen a region of 32 KiB once it has protected it.
  math(EXPR shared "${SIZE} % 32768")
  if(NOT stage EQUAL 0 OR (CONFIG_SOC_MK64F12 AND NOT shared EQUAL 0))
    message(FATAL_ERROR "mcuboot-hbs: first_stage_partition must start the flash, and on a K64F be "
      "a multiple of 32 KiB long."
    )
  endif()

  # The backup goes to the scratch area if it fits, and else behind the update. That may start one
  # sector into its slot.
  math(EXPR span "(${ROOM} + ${SECTOR_SIZE} - 1) / ${SECTOR_SIZE} * ${SECTOR_SIZE}")
  math(EXPR BACKUP "${UPDATE} + ${SECTOR_SIZE} + ${span}")
  math(EXPR used "${BACKUP} + ${span}")
  dt_nodelabel(has_scratch NODELABEL scratch_partition)
  if(has_scratch)
    hbs_first_stage_partition(scratch scratch_partition)
    if(scratch_SIZE GREATER_EQUAL ROOM)
      set(BACKUP ${scratch})
      math(EXPR used "${UPDATE} + ${span}")
    endif()
  endif()
  if(used GREATER TRAILER)
    message(FATAL_ERROR "mcuboot-hbs: slot1_partition must hold a new MCUboot of ${ROOM} bytes before "
      "its last sector. Unless scratch_partition is that long, it must hold the old one too."
    )
  endif()

  set(layout)
  foreach(name FLASH SIZE LOCKED_END STORE STORE_SIZE INSTALLED ROOM BACKUP UPDATE TRAILER SECTOR_SIZE)
    math(EXPR value "${${name}}" OUTPUT_FORMAT HEXADECIMAL)
    set(STAGE_${name} ${value} PARENT_SCOPE)
    list(APPEND layout STAGE_${name}=${value})
  endforeach()
  set(layout ${layout} PARENT_SCOPE)
endfunction()
