# Where the record of a refusal lies, for the bootloader that writes it and the images that read it.
#
# SPDX-License-Identifier: Apache-2.0

set(HBS_RECORD_SIZE 32)

# Put the start and the size of the RAM that this image is linked for in <start> and <size>.
function(hbs_main_ram start size)
  # Before Zephyr 4.5, Kconfig can override the devicetree.
  if(CONFIG_SRAM_SIZE)
    set(address ${CONFIG_SRAM_BASE_ADDRESS})
    math(EXPR bytes "${CONFIG_SRAM_SIZE} * 1024")
  else()
    dt_chosen(sram PROPERTY "zephyr,sram")
    dt_reg_addr(address PATH "${sram}")
    dt_reg_size(bytes PATH "${sram}")
  endif()
  set(${start} ${address} PARENT_SCOPE)
  set(${size} ${bytes} PARENT_SCOPE)
endfunction()

# Put the record's address in <output>.
function(hbs_record_address output)
  math(EXPR address "${CONFIG_HBS_REFUSAL_ADDRESS}" OUTPUT_FORMAT HEXADECIMAL)
  if(address EQUAL 0)
    hbs_main_ram(start size)
    math(EXPR address "(${start} + ${size} - ${HBS_RECORD_SIZE}) & ~7" OUTPUT_FORMAT HEXADECIMAL)
  elseif(NOT address MATCHES "[08]$")
    message(FATAL_ERROR "mcuboot-hbs: CONFIG_HBS_REFUSAL_ADDRESS must be a multiple of 8.")
  endif()
  set(${output} ${address} PARENT_SCOPE)
endfunction()

# Put in <output> whether a record at <address> shares a byte with the <size> bytes at <start>.
function(hbs_record_overlaps output address start size)
  math(EXPR before "${start} - (${address} + ${HBS_RECORD_SIZE})")
  math(EXPR after "${address} - (${start} + ${size})")
  set(${output} FALSE PARENT_SCOPE)
  if(before LESS 0 AND after LESS 0)
    set(${output} TRUE PARENT_SCOPE)
  endif()
endfunction()

# Put in <output> why this image's RAM cannot hold a record at <address>; empty if it can.
function(hbs_record_obstacle output address)
  set(obstacle "")
  dt_comp_path(retained COMPATIBLE "zephyr,retained-ram")
  foreach(path IN LISTS retained)
    cmake_path(GET path PARENT_PATH region)
    dt_reg_addr(start PATH ${region})
    dt_reg_size(size PATH ${region})
    hbs_record_overlaps(overlaps ${address} "${start}" "${size}")
    if(overlaps)
      set(obstacle "${region} retains other data there")
    endif()
  endforeach()

  if(CONFIG_MCUBOOT_CLEANUP_RAM)
    hbs_main_ram(start size)
    hbs_record_overlaps(overlaps ${address} ${start} ${size})
    if(overlaps)
      set(obstacle "CONFIG_MCUBOOT_CLEANUP_RAM wipes that RAM")
    endif()
  endif()

  # A refused image chooses its version, so its record must never land in an image that was accepted.
  if(CONFIG_BOOT_RAM_LOAD OR CONFIG_SINGLE_APPLICATION_SLOT_RAM_LOAD)
    if(CONFIG_MULTIPLE_EXECUTABLE_RAM_REGIONS)
      # Only the product's own code knows those regions, so the address must be its choice too.
      set(overlaps TRUE)
      if(NOT CONFIG_HBS_REFUSAL_ADDRESS EQUAL 0)
        set(overlaps FALSE)
      endif()
    else()
      hbs_record_overlaps(overlaps ${address}
        ${CONFIG_BOOT_IMAGE_EXECUTABLE_RAM_START} ${CONFIG_BOOT_IMAGE_EXECUTABLE_RAM_SIZE}
      )
    endif()
    if(overlaps)
      set(obstacle "an image may be loaded there")
    endif()
  endif()
  set(${output} "${obstacle}" PARENT_SCOPE)
endfunction()
