# SPDX-License-Identifier: Apache-2.0

include(record.cmake)

if(CONFIG_BOOT_HBS OR CONFIG_HBS_LAST_REFUSAL OR CONFIG_HBS_CHECK_UPLOAD)
  zephyr_include_directories(include ../../hbs/include)
endif()

# An application that does not read the record must still hear that it would overwrite its data.
set(address "")
if(CONFIG_BOOT_HBS_RECORD_REFUSAL OR CONFIG_HBS_LAST_REFUSAL
   OR (CONFIG_HBS_SIGN AND NOT CONFIG_HBS_REFUSAL_ADDRESS EQUAL 0))
  hbs_record_address(address)
endif()
if(address)
  hbs_record_obstacle(obstacle ${address})
  if(obstacle)
    message(WARNING "mcuboot-hbs: the record of a refusal cannot lie at ${address}, since "
      "${obstacle}. In the bootloader, set CONFIG_HBS_REFUSAL_ADDRESS to 32 free bytes, or "
      "CONFIG_BOOT_HBS_RECORD_REFUSAL=n."
    )
    set(address "")
  endif()
endif()
set(HBS_RECORD_ADDRESS "${address}" CACHE INTERNAL "Where the record of a refusal lies")

if(address AND (CONFIG_BOOT_HBS OR CONFIG_HBS_LAST_REFUSAL))
  zephyr_compile_definitions(HBS_RECORD_ADDRESS=${address})
  configure_file(record.ld.in record.ld @ONLY)
  zephyr_linker_sources(SECTIONS ${CMAKE_CURRENT_BINARY_DIR}/record.ld)
  target_sources_ifdef(CONFIG_BOOT_HBS app PRIVATE recorder.c)
endif()

if(CONFIG_HBS_LAST_REFUSAL OR CONFIG_HBS_CHECK_UPLOAD)
  zephyr_library_named(hbs_updates)
  zephyr_library_sources_ifdef(CONFIG_HBS_LAST_REFUSAL last_refusal.c)
  zephyr_library_sources_ifndef(CONFIG_HBS ../../hbs/src/result_text.c)
  zephyr_library_compile_definitions_ifdef(CONFIG_HBS_TRUST HBS_TRUST)
endif()

if(CONFIG_HBS_CHECK_UPLOAD)
  if(CONFIG_HBS_TRUST)
    hbs_trust_list()
    zephyr_library_sources(../trust/upload.c)
  elseif(CONFIG_HBS_CHECK_UPLOAD_KEY_FILES MATCHES "^[ ,]*$")
    message(FATAL_ERROR "mcuboot-hbs: CONFIG_HBS_CHECK_UPLOAD needs the bootloader's keys. Build "
      "with --sysbuild and SB_CONFIG_BOOT_HBS=y, or set CONFIG_HBS_CHECK_UPLOAD_KEY_FILES."
    )
  else()
    hbs_trust_keys("${CONFIG_HBS_CHECK_UPLOAD_KEY_FILES}")
  endif()
  zephyr_library_sources(check_upload.c)
  zephyr_library_sources_ifdef(CONFIG_MCUMGR_GRP_IMG check_smp.c)
  zephyr_library_link_libraries(MCUBOOT_BOOTUTIL)

  # There is one table of keys. With other keys in it, a device would refuse every genuine update.
  function(hbs_trust_keys)
    message(FATAL_ERROR "mcuboot-hbs: CONFIG_HBS_CHECK_UPLOAD has set the verifier up for the "
      "bootloader's keys, so the application cannot call hbs_trust_keys()."
    )
  endfunction()
endif()
