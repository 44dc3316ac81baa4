# Applies boards/<board>/partitions.overlay to every image.
#
# SPDX-License-Identifier: Apache-2.0

# Put the overlay for <image> in <output>; empty if it gets none.
function(hbs_board_overlay output image)
  cmake_path(SET path NORMALIZE
    "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../boards/${BOARD}/partitions.overlay"
  )
  get_target_property(other_board ${image} BOARD)
  # A variant starts from the finished devicetree of its original, which has the overlay already.
  get_target_property(is_variant ${image} APP_CLONE)
  if(other_board OR is_variant OR NOT SB_CONFIG_BOOT_HBS_BOARD_PARTITIONS
     OR NOT EXISTS "${path}")
    set(path "")
  endif()
  set(${output} "${path}" PARENT_SCOPE)
endfunction()

# hbs_write_overlay(<file> <image> <overlay> <need ranges> <board folder>...)
#
# Write the <file> that applies <overlay> to <image>, with the binding that the board's own
# partitions have. That differs from board to board within one Zephyr.
function(hbs_write_overlay file image overlay need_ranges)
  set(text "#define HBS_PARTITION\n")
  list(TRANSFORM ARGN APPEND "/*.dts*" OUTPUT_VARIABLE patterns)
  file(GLOB sources ${patterns})
  foreach(source IN LISTS sources)
    file(STRINGS "${source}" mapped REGEX "^[ \t]*compatible[ \t]*=.*\"zephyr,mapped-partition\"")
    if(mapped)
      set(text "#define HBS_PARTITION compatible = \"zephyr,mapped-partition\";\n")
    endif()
  endforeach()
  if(need_ranges)
    string(APPEND text "#define HBS_PARTITIONS_NEED_RANGES\n")
  endif()
  if(SB_CONFIG_BOOT_HBS_TRUST)
    string(APPEND text "#define HBS_TRUST_LIST\n")
  endif()
  if(SB_CONFIG_BOOT_HBS_FIRST_STAGE)
    string(APPEND text "#define HBS_FIRST_STAGE\n")
  endif()
  # Zephyr splits overlay paths at spaces, which an #include and a relative path both avoid.
  string(APPEND text "#include \"${overlay}\"\n")
  if(image STREQUAL "mcuboot")
    string(APPEND text "/ { chosen { zephyr,code-partition = &boot_partition; }; };\n")
  elseif("slot1-partition" IN_LIST SNIPPET OR "slot1-partition" IN_LIST ${image}_SNIPPET)
    # Zephyr reads a snippet before our overlay, which may choose the first slot again.
    string(APPEND text "/ { chosen { zephyr,code-partition = &slot1_partition; }; };\n")
  endif()
  file(CONFIGURE OUTPUT "${file}" CONTENT "${text}" @ONLY)
endfunction()

# The overlay goes into the image's own cache. Zephyr merges that with the user's
# <image>_EXTRA_DTC_OVERLAY_FILE, and reads the user's last.
function(hbs_add_partitions image)
  hbs_board_overlay(overlay ${image})
  if(overlay)
    set(file ${CMAKE_BINARY_DIR}/hbs/${image}.overlay)
    # A Zephyr with this binding expects every partition to have its address in the memory map.
    file(GLOB has_binding "${ZEPHYR_BASE}/dts/bindings/mtd/zephyr,mapped-partition.yaml")
    hbs_write_overlay("${file}" ${image} "${overlay}" "${has_binding}" ${BOARD_DIRECTORIES})
    set(overlay "${file}")
    if(overlay MATCHES " ")
      ExternalProject_Get_Property(${image} SOURCE_DIR)
      cmake_path(RELATIVE_PATH overlay BASE_DIRECTORY "${SOURCE_DIR}")
    endif()
  endif()
  set_property(TARGET ${image} APPEND PROPERTY _EP_CMAKE_ARGS "-DEXTRA_DTC_OVERLAY_FILE=${overlay}")
endfunction()

# Put in <output> <overlay>, if it exists, and every file that it includes by a relative path.
function(hbs_with_includes output overlay)
  set(files "${overlay}")
  set(found)
  while(files)
    list(POP_FRONT files file)
    if(EXISTS "${file}" AND NOT file IN_LIST found)
      list(APPEND found "${file}")
      cmake_path(GET file PARENT_PATH folder)
      file(STRINGS "${file}" lines REGEX "^[ \t]*(#[ \t]*include|/include/)[ \t]*\"")
      foreach(line IN LISTS lines)
        string(REGEX REPLACE "^[^\"]*\"([^\"]*)\".*" "\\1" included "${line}")
        cmake_path(ABSOLUTE_PATH included BASE_DIRECTORY "${folder}" NORMALIZE)
        list(APPEND files "${included}")
      endforeach()
    endif()
  endwhile()
  set(${output} "${found}" PARENT_SCOPE)
endfunction()

# An application's own overlays are read before ours. Moving its partitions unasked would make
# images that the devices in the field cannot boot.
function(hbs_check_partitions image)
  hbs_board_overlay(ours ${image})
  if(NOT ours)
    return()
  endif()
  set(conflict "(boot|trust|scratch|slot[0-9]+)_partition[ \t]*[:{]")
  file(STRINGS "${ours}" chooses_slot REGEX "code-partition")
  if(chooses_slot)
    string(APPEND conflict "|code-partition[ \t]*=[ \t]*&slot[1-9]")
  endif()

  sysbuild_get(overlays IMAGE ${image} VAR DTC_OVERLAY_FILE CACHE)
  ExternalProject_Get_Property(${image} SOURCE_DIR)
  foreach(overlay IN LISTS overlays)
    cmake_path(ABSOLUTE_PATH overlay BASE_DIRECTORY "${SOURCE_DIR}")
    hbs_with_includes(files "${overlay}")
    foreach(file IN LISTS files)
      file(STRINGS "${file}" lines REGEX "${conflict}")
      if(lines)
        message(FATAL_ERROR "mcuboot-hbs: ${file} sets up MCUboot's partitions, and so does "
          "${ours}. Add SB_CONFIG_BOOT_HBS_BOARD_PARTITIONS=n to keep yours."
        )
      endif()
    endforeach()
  endforeach()
endfunction()
