# The factory's trust list, for the bootloader and for an application that checks its uploads.
#
# SPDX-License-Identifier: Apache-2.0

include_guard(GLOBAL)

# Build the verifier for trust lists, with only the schemes that the factory's list names or reserves.
# The global property HBS_TLV_SIZE gets the most that a signature of these adds to an image, and
# HBS_TRUST_SOURCES gets the list's file and then its keys' files.
function(hbs_trust_list)
  hbs_find_lists(list "${CONFIG_HBS_TRUST_FILE}")
  set(folder ${CMAKE_BINARY_DIR}/hbs)
  hbs_sign_tool(summary trust config "${list}" --out-dir ${folder})
  string(JSON tlv_size GET "${summary}" tlv_size)
  set_property(GLOBAL PROPERTY HBS_TLV_SIZE ${tlv_size})
  string(JSON product GET "${summary}" product)
  set_property(GLOBAL PROPERTY HBS_TRUST_PRODUCT "${product}")

  set(sources "${list}")
  string(JSON count LENGTH "${summary}" files)
  while(count GREATER 0)
    math(EXPR count "${count} - 1")
    string(JSON file GET "${summary}" files ${count})
    list(APPEND sources "${file}")
  endwhile()
  set_property(GLOBAL PROPERTY HBS_TRUST_SOURCES ${sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

  foreach(target hbs app)
    target_include_directories(${target} PRIVATE ${folder})
    target_compile_definitions(${target} PRIVATE HBS_USER_CONFIG)
  endforeach()
endfunction()
