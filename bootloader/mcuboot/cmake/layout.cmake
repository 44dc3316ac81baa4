# Works out how long each image may be, and refuses a flash layout that no update fits.
#
# SPDX-License-Identifier: Apache-2.0

include(${CMAKE_CURRENT_LIST_DIR}/size_limit.cmake)

# Put in <output> the most bytes that the unprotected TLV area of an image can have.
function(hbs_tlv_area_size output)
  get_property(size GLOBAL PROPERTY HBS_TLV_SIZE)
  # The info header and the hash; then a classical key's hash and its signature.
  string(APPEND size " + 4 + 36")
  if(CONFIG_BOOT_SIGNATURE_TYPE_RSA)
    string(APPEND size " + 36 + 4 + ${CONFIG_BOOT_SIGNATURE_TYPE_RSA_LEN} / 8")
  elseif(CONFIG_BOOT_SIGNATURE_TYPE_ECDSA_P256)
    string(APPEND size " + 36 + 4 + 72")
  elseif(CONFIG_BOOT_SIGNATURE_TYPE_ED25519)
    string(APPEND size " + 36 + 4 + 64")
  endif()
  # The wrapped key. ECIES has a public key, a MAC of up to 64 bytes and an AES key of up to 32.
  if(CONFIG_BOOT_ENCRYPT_RSA)
    string(APPEND size " + 4 + 256")
  elseif(CONFIG_BOOT_ENCRYPT_IMAGE)
    string(APPEND size " + 4 + 65 + 64 + 32")
  endif()
  math(EXPR size "${size}")
  set(${output} ${size} PARENT_SCOPE)
endfunction()

# Put in <output> the bytes that a swap keeps in the trailer for an image's encryption key.
function(hbs_trailer_key_size output)
  set(size 16)
  if(CONFIG_BOOT_ENCRYPT_ALG_AES_256)
    set(size 32)
  endif()
  if(NOT CONFIG_BOOT_ENCRYPT_IMAGE)
    set(size 0)
  elseif(CONFIG_BOOT_SWAP_SAVE_ENCTLV AND CONFIG_BOOT_ENCRYPT_RSA)
    set(size 256)
  elseif(CONFIG_BOOT_SWAP_SAVE_ENCTLV AND CONFIG_BOOT_ENCRYPT_EC256)
    math(EXPR size "65 + 32 + ${size}")
  elseif(CONFIG_BOOT_SWAP_SAVE_ENCTLV AND CONFIG_BOOT_HMAC_SHA512)
    math(EXPR size "32 + 64 + ${size}")
  elseif(CONFIG_BOOT_SWAP_SAVE_ENCTLV)
    math(EXPR size "32 + 32 + ${size}")
  endif()
  set(${output} ${size} PARENT_SCOPE)
endfunction()

function(hbs_partition_size output label)
  dt_nodelabel(path NODELABEL ${label} REQUIRED)
  dt_prop(size PATH "${path}" PROPERTY "reg" INDEX 1 REQUIRED)
  math(EXPR size "${size}")
  set(${output} ${size} PARENT_SCOPE)
endfunction()

# Put in <output> the largest <property> of any flash that holds one of these partitions, or else
# <default>.
function(hbs_flash_property output property default)
  set(largest 0)
  foreach(label IN LISTS ARGN)
    dt_nodelabel(path NODELABEL ${label} REQUIRED)
    while(path MATCHES "^(/.+)/[^/]+$")
      set(path "${CMAKE_MATCH_1}")
      dt_prop(value PATH "${path}" PROPERTY ${property})
      if(value GREATER largest)
        set(largest ${value})
      endif()
    endwhile()
  endforeach()
  if(largest EQUAL 0)
    set(largest ${default})
  endif()
  set(${output} ${largest} PARENT_SCOPE)
endfunction()

# Put in <output> the size of a sector of these partitions, or 1 if nothing says.
function(hbs_sector_size output)
  # The sectors of these chips differ, so Zephyr states no size. The small ones together are as
  # long as one of the rest. An STM32F7 in dual-bank mode needs an erase-block-size of its own.
  set(unstated 1)
  if(CONFIG_SOC_SERIES_STM32F7X AND CONFIG_FLASH_SIZE GREATER 512)
    set(unstated 262144)
  elseif(CONFIG_SOC_SERIES_STM32F2X OR CONFIG_SOC_SERIES_STM32F4X OR CONFIG_SOC_SERIES_STM32F7X)
    set(unstated 131072)
  endif()
  dt_nodelabel(path NODELABEL ${ARGV1} REQUIRED)
  dt_prop(offset PATH "${path}" PROPERTY "reg" INDEX 0 REQUIRED)
  dt_chosen(internal PROPERTY "zephyr,flash")
  string(FIND "${path}" "${internal}/" position)
  hbs_partition_size(size ${ARGV1})
  math(EXPR end "${offset} + ${size}")
  if(NOT position EQUAL 0 OR end LESS_EQUAL unstated)
    set(unstated 1)
  endif()
  hbs_flash_property(sector erase-block-size ${unstated} ${ARGN})
  # The default is 0x0, which CMake would take for true.
  if(CONFIG_MCUBOOT_LOGICAL_SECTOR_SIZE GREATER 0)
    math(EXPR sector "${CONFIG_MCUBOOT_LOGICAL_SECTOR_SIZE}")
  endif()
  set(${output} ${sector} PARENT_SCOPE)
endfunction()

# Put in <output> the number of sectors that MCUboot's trailer has room for.
function(hbs_max_sectors output)
  get_target_property(definitions zephyr_interface INTERFACE_COMPILE_DEFINITIONS)
  if(CONFIG_BOOT_MAX_IMG_SECTORS_AUTO AND definitions MATCHES "MIN_SECTOR_COUNT=([0-9]+)")
    set(${output} ${CMAKE_MATCH_1} PARENT_SCOPE)
  elseif(CONFIG_BOOT_MAX_IMG_SECTORS)
    set(${output} ${CONFIG_BOOT_MAX_IMG_SECTORS} PARENT_SCOPE)
  else()
    set(${output} 128 PARENT_SCOPE)
  endif()
endfunction()

# Put in <output> the MODE of hbs_size_limit().
function(hbs_upgrade_mode output)
  set(mode plain)
  if(CONFIG_SINGLE_APPLICATION_SLOT OR CONFIG_SINGLE_APPLICATION_SLOT_RAM_LOAD)
    # Some versions leave a swap mode selected beside these.
  elseif(CONFIG_BOOT_SWAP_USING_SCRATCH)
    set(mode scratch)
  elseif(CONFIG_BOOT_SWAP_USING_MOVE)
    set(mode move)
  elseif(CONFIG_BOOT_SWAP_USING_OFFSET)
    set(mode offset)
  elseif(CONFIG_BOOT_UPGRADE_ONLY)
    set(mode overwrite)
  endif()
  set(${output} ${mode} PARENT_SCOPE)
endfunction()

# Put in <output> the longest signed image that MCUboot takes as image number <image>.
function(hbs_image_limit output image tlvs)
  math(EXPR primary "2 * ${image}")
  math(EXPR secondary "${primary} + 1")
  hbs_upgrade_mode(mode)
  if(mode STREQUAL "plain")
    set(secondary ${primary})
  endif()
  set(slots slot${primary}_partition slot${secondary}_partition)
  hbs_partition_size(primary_size slot${primary}_partition)
  hbs_partition_size(secondary_size slot${secondary}_partition)
  hbs_sector_size(sector ${slots})
  hbs_flash_property(write write-block-size 8 ${slots})
  hbs_max_sectors(max_sectors)
  hbs_trailer_key_size(key)
  set(align 8)
  foreach(size ${write} ${CONFIG_MCUBOOT_BOOT_MAX_ALIGN})
    if(size GREATER align)
      set(align ${size})
    endif()
  endforeach()

  set(fields 4)
  set(scratch 0)
  hbs_mcuboot_has(lenient "/bootutil/src/swap_${mode}[.]c" "num_usable_sectors")
  if(mode STREQUAL "scratch")
    hbs_partition_size(scratch scratch_partition)
  elseif(mode STREQUAL "offset")
    # Until MCUboot kept the size of the TLVs in the trailer, it swapped only up to one sector past
    # the hashed bytes. A longer TLV area was validated and then cut off, and nothing could boot.
    hbs_mcuboot_has(swaps_tlvs "/bootutil/src/swap_misc[.]c" "boot_write_unprotected_tlv_sizes")
    if(swaps_tlvs)
      set(fields 5)
    elseif(sector GREATER 1 AND tlvs GREATER sector)
      message(FATAL_ERROR "mcuboot-hbs: these keys need up to ${tlvs} bytes of TLVs, and this "
        "MCUboot's swap using offset cuts off what exceeds one sector (${sector} bytes). Use swap "
        "using move or scratch, or MCUboot v2.3 or later."
      )
    endif()
  endif()
  if(sector EQUAL 1 AND mode MATCHES "move|offset|scratch")
    message(WARNING "mcuboot-hbs: the flash of slot${primary}_partition has no erase-block-size in "
      "the devicetree, so an image that is too long to swap may be signed."
    )
  endif()

  hbs_size_limit(limit obstacle MODE ${mode} PRIMARY ${primary_size} SECONDARY ${secondary_size}
    SCRATCH ${scratch} SECTOR ${sector} MAX_SECTORS ${max_sectors} WRITE ${write} ALIGN ${align}
    FIELDS ${fields} KEY ${key} LENIENT ${lenient}
  )
  if(limit LESS_EQUAL tlvs)
    message(FATAL_ERROR "mcuboot-hbs: no image fits slot${primary}_partition. Of its "
      "${primary_size} bytes, in sectors of ${sector}, this upgrade mode leaves ${limit}, and the "
      "signature takes ${tlvs}. Make the slots longer, or choose swap using scratch or overwrite-only."
    )
  endif()
  if(obstacle AND NOT CONFIG_BOOT_HBS_ALLOW_NO_UPDATES)
    message(FATAL_ERROR "mcuboot-hbs: MCUboot could never update slot${primary}_partition, because "
      "${obstacle}. If you mean that, set CONFIG_BOOT_HBS_ALLOW_NO_UPDATES=y for MCUboot."
    )
  endif()
  set(${output} ${limit} PARENT_SCOPE)
endfunction()

# Leave the limits in the cache, for sysbuild to hand to the applications.
function(hbs_publish_limits)
  hbs_tlv_area_size(tlvs)
  set(limits)
  math(EXPR last "${CONFIG_UPDATEABLE_IMAGE_NUMBER} - 1")
  foreach(image RANGE ${last})
    hbs_image_limit(limit ${image} ${tlvs})
    list(APPEND limits ${limit})
  endforeach()
  list(GET limits 0 limit)
  list(JOIN limits " " limits)
  set(HBS_MAX_IMAGE_SIZE ${limit} CACHE INTERNAL "The longest signed image that MCUboot accepts")
  set(HBS_MAX_IMAGE_SIZES "${limits}" CACHE INTERNAL "The same for each image, by its number")

  # The footer is what the linker keeps free at the end of the first image's slot. It cannot know
  # which TLVs the signing options add, which is why sign-tool gets the limit too.
  hbs_partition_size(slot slot0_partition)
  math(EXPR footer "${slot} - ${limit} + ${tlvs}")
  if(CONFIG_BOOT_ENCRYPT_IMAGE)
    # The payload is padded to an AES block.
    math(EXPR footer "${footer} + 15")
  endif()
  set(mcuboot_image_footer_size ${footer} CACHE INTERNAL "What the application leaves free")
endfunction()
