# The verifier as a Zephyr library.
#
# SPDX-License-Identifier: Apache-2.0

set(hbs_dir ${ZEPHYR_CURRENT_MODULE_DIR}/bootloader/hbs)
file(GLOB hbs_sources CONFIGURE_DEPENDS ${hbs_dir}/src/*.c ${hbs_dir}/src/*.S)

zephyr_include_directories(${hbs_dir}/include)
zephyr_compile_definitions_ifdef(CONFIG_HBS_PROFILE_SMALL HBS_PROFILE_SMALL)

zephyr_library_named(hbs)
zephyr_library_sources(${hbs_sources})
zephyr_library_compile_definitions_ifdef(CONFIG_HBS_TRUST HBS_TRUST)
zephyr_library_compile_definitions(HBS_REPORT_KERNELS)
zephyr_library_compile_definitions_ifdef(CONFIG_HBS_RAMFUNC HBS_KERNEL_SECTION=.ramfunc)
# Zephyr sets this trap without telling the compiler. Told, the verifier takes its Thumb-1 kernel.
zephyr_library_compile_options_ifdef(CONFIG_TRAP_UNALIGNED_ACCESS -mno-unaligned-access)

# Flags for C alone do not reach backend.S, whose kernels would then be used in place of an engine.
string(REGEX MATCHALL "HBS_(EXTERNAL_SHA256|SHA256_ENGINE|SHA256_MESSAGES)" hbs_hooks
  "${EXTRA_CFLAGS} ${CMAKE_C_FLAGS}"
)
foreach(hook IN LISTS hbs_hooks)
  zephyr_library_compile_definitions($<$<COMPILE_LANGUAGE:ASM>:${hook}>)
endforeach()

# hbs_trust_keys(<file>...)
#
# Define hbs_keys[] and hbs_key_count, and leave out of the verifier whatever these keys do not
# need. The global property HBS_TLV_SIZE gets the most that one of them adds to an image.
function(hbs_trust_keys)
  list(JOIN ARGN "," files)
  hbs_find_keys(keys "${files}")
  set(local ${keys})
  list(FILTER local EXCLUDE REGEX "^https://")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${local})

  set(folder ${CMAKE_BINARY_DIR}/hbs)
  list(TRANSFORM keys PREPEND "--key=")
  hbs_sign_tool(summary keytable ${keys} --out-dir ${folder})
  string(JSON tlv_size GET "${summary}" tlv_size)
  set_property(GLOBAL PROPERTY HBS_TLV_SIZE ${tlv_size})

  target_sources(hbs PRIVATE ${folder}/hbs_keys.c)
  foreach(target hbs app)
    target_include_directories(${target} PRIVATE ${folder})
    target_compile_definitions(${target} PRIVATE HBS_USER_CONFIG)
  endforeach()
endfunction()
