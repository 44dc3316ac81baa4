# Puts the trust list into MCUboot's build, and writes the files that a factory programs.
#
# SPDX-License-Identifier: Apache-2.0

function(hbs_add_trust_sources)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(main ${APPLICATION_SOURCE_DIR}/main.c)
  file(READ "${main}" text)
  if(NOT text MATCHES "\n[ \t]+os_heap_init[(][)]")
    message(FATAL_ERROR "mcuboot-hbs: this MCUboot's main.c starts in a way that leaves no place to "
      "store a trust list. docs/reference/evidence.md lists the versions that work."
    )
  endif()
  hbs_append_to_source("${main}" COMPILE_DEFINITIONS os_heap_init=hbs_mcuboot_start)

  set(installed ${here}/installed_primary.c)
  if(CONFIG_BOOT_DIRECT_XIP)
    set(installed ${here}/installed_in_place.c)
  endif()
  hbs_mcuboot_source(bootutil "/bootutil/src/image_validate[.]c")
  cmake_path(GET bootutil PARENT_PATH bootutil)
  hbs_append_to_source(${installed} INCLUDE_DIRECTORIES ${bootutil})
  target_sources(app PRIVATE ${here}/start.c ${here}/store.c ${installed})
  target_sources_ifdef(CONFIG_MCUBOOT_HW_DOWNGRADE_PREVENTION app PRIVATE ${here}/security_counter.c)
endfunction()

# Put in <output> the address of a partition of the chip's own flash.
function(hbs_partition_address output label)
  dt_chosen(flash PROPERTY "zephyr,flash")
  dt_reg_addr(base PATH "${flash}")
  dt_nodelabel(path NODELABEL ${label} REQUIRED)
  dt_prop(offset PATH "${path}" PROPERTY "reg" INDEX 0 REQUIRED)
  math(EXPR address "${base} + ${offset}" OUTPUT_FORMAT HEXADECIMAL)
  set(${output} ${address} PARENT_SCOPE)
endfunction()

# hbs-trust.hex is the list. zephyr.hex is the bootloader, which is the same for every product, and
# zephyr.factory.hex is both.
function(hbs_add_factory_files)
  set(folder ${CMAKE_BINARY_DIR}/zephyr)
  get_property(sources GLOBAL PROPERTY HBS_TRUST_SOURCES)
  list(GET sources 0 list)
  hbs_partition_address(address trust_partition)
  hbs_partition_size(size trust_partition)
  hbs_sign_tool(ignored trust factory "${list}" ${CMAKE_BINARY_DIR}/hbs/trust.hex
    --address ${address} --size ${size}
  )
  configure_file(${CMAKE_BINARY_DIR}/hbs/trust.hex ${folder}/hbs-trust.hex COPYONLY)
  if(CONFIG_BOOT_HBS_FIRST_STAGE)
    # Its build joins the list to MCUboot once that is signed.
    return()
  elseif(NOT CONFIG_BUILD_OUTPUT_HEX)
    message(FATAL_ERROR "mcuboot-hbs: a trust list is programmed as a HEX file. Set "
      "CONFIG_BUILD_OUTPUT_HEX=y for MCUboot."
    )
  endif()

  set(stem ${folder}/${CONFIG_KERNEL_BIN_NAME})
  set(command ${PYTHON_EXECUTABLE} ${ZEPHYR_MCUBOOT_HBS_MODULE_DIR}/sign-tool/west/factory_step.py
    ${stem}.hex ${folder}/hbs-trust.hex ${stem}.factory.hex
  )
  dt_nodelabel(reset NODELABEL reset_partition)
  if(reset)
    hbs_partition_address(address reset_partition)
    list(APPEND command --reset-address ${address})
  endif()
  set_property(GLOBAL APPEND PROPERTY extra_post_build_commands COMMAND ${command})
  set_property(GLOBAL APPEND PROPERTY extra_post_build_byproducts ${stem}.factory.hex)
  set_target_properties(runners_yaml_props_target PROPERTIES hex_file ${stem}.factory.hex)
endfunction()

# The files are joined as a step of the link, so another list has to cause a link.
function(hbs_link_after_list)
  get_directory_property(elf DIRECTORY ${ZEPHYR_BASE} DEFINITION logical_target_for_zephyr_elf)
  set_property(TARGET ${elf} APPEND PROPERTY LINK_DEPENDS ${CMAKE_BINARY_DIR}/zephyr/hbs-trust.hex)
endfunction()

hbs_add_factory_files()
cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL hbs_add_trust_sources)
cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL hbs_link_after_list)
