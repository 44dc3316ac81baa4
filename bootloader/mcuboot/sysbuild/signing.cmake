# Where other parts of sysbuild take a hand in signing, or use the signed files.
#
# SPDX-License-Identifier: Apache-2.0

if(SB_CONFIG_PARTITION_MANAGER)
  message(FATAL_ERROR "mcuboot-hbs: the size limits and the signing options come from the "
    "devicetree, which Partition Manager overrides. Put the partitions there, and set "
    "SB_CONFIG_PARTITION_MANAGER=n."
  )
endif()

# nRF Connect SDK forces its own script on an image each time that sysbuild is configured. That script
# calls imgtool as Zephyr's does, so its commands can go into the recipe in the same way.
function(${SYSBUILD_CURRENT_MODULE_NAME}_pre_image_cmake)
  cmake_parse_arguments(ARG "" "IMAGE" "IMAGES" ${ARGN})
  set(script "${${ARG_IMAGE}_SIGNING_SCRIPT}")
  if(NOT ARG_IMAGE STREQUAL "mcuboot"
     AND script STREQUAL "${ZEPHYR_NRF_MODULE_DIR}/cmake/sysbuild/image_signing.cmake")
    set(${ARG_IMAGE}_HBS_SIGNING_SCRIPT "${script}" CACHE INTERNAL "The script that signing wraps")
    unset(${ARG_IMAGE}_SIGNING_SCRIPT CACHE)
  endif()
endfunction()

# Zephyr's rule for SB_CONFIG_MERGED_HEX_FILES fails while a signed file is missing. If the signing
# is left to "west hbs-sign", ours takes its place, and merges only once every file is there.
function(hbs_defer_merged_hex)
  cmake_path(SET step NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../sign-tool/west/build_step.py")
  get_property(images GLOBAL PROPERTY sysbuild_images)
  set(deferred "")
  foreach(image IN LISTS images)
    ExternalProject_Get_Property(${image} BINARY_DIR)
    set(recipe ${BINARY_DIR}/zephyr/hbs-sign.recipe)
    if(EXISTS ${recipe} AND deferred STREQUAL "")
      execute_process(COMMAND ${PYTHON_EXECUTABLE} ${step} list-deferred ${recipe}
        OUTPUT_VARIABLE deferred COMMAND_ERROR_IS_FATAL ANY
      )
    endif()
  endforeach()
  if(deferred STREQUAL "")
    return()
  endif()

  foreach(image IN LISTS images)
    sysbuild_get(board IMAGE ${image} VAR CONFIG_BOARD_TARGET KCONFIG)
    string(REGEX REPLACE "[/.@]" "_" name "merged_${board}_target")
    if(TARGET ${name})
      set_property(TARGET ${name} PROPERTY EXCLUDE_FROM_ALL TRUE)
    endif()
    unset(board)
  endforeach()
  add_custom_target(hbs_merged_hex ALL ${PYTHON_EXECUTABLE} ${step} merge ${CMAKE_BINARY_DIR} VERBATIM)
  add_dependencies(hbs_merged_hex ${images})
endfunction()

function(${SYSBUILD_CURRENT_MODULE_NAME}_post_domains)
  if(SB_CONFIG_MERGED_HEX_FILES)
    # Zephyr adds its rule after the last hook.
    cmake_language(DEFER CALL hbs_defer_merged_hex)
  endif()
endfunction()
