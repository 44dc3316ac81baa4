# Put the image check into MCUboot's build, without changing a file of MCUboot.
#
# SPDX-License-Identifier: Apache-2.0

include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/layout.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/checks.cmake)

if(CONFIG_BOOT_HBS_TRUST)
  hbs_trust_list()
else()
  hbs_trust_keys("${CONFIG_BOOT_HBS_KEY_FILES}")
endif()
zephyr_link_libraries_ifdef(CONFIG_BOOT_HBS_WORD_COPY -Wl,--defsym=memcpy=hbs_mcuboot_copy)

# Every loader calls bootutil_img_validate(). MCUboot's own gets another name, and ours calls it.
# Should the renaming ever miss, the two definitions collide and the link fails.
function(hbs_wrap_validation glue)
  set(suffix "/bootutil/src/image_validate[.]c")
  hbs_mcuboot_source(original ${suffix})
  if(NOT original)
    message(FATAL_ERROR "mcuboot-hbs: this MCUboot does not build image_validate.c, so the "
      "signature check has no place in it. docs/reference/evidence.md lists the versions that work."
    )
  endif()
  cmake_path(GET original PARENT_PATH bootutil)
  hbs_append_to_source("${original}" COMPILE_OPTIONS -include ${glue}/rename.h)
  hbs_append_to_source(${glue}/validate.c INCLUDE_DIRECTORIES ${bootutil})
  target_sources(app PRIVATE ${glue}/validate.c)

  if(CONFIG_BOOT_HBS_HASH_IN_PLACE)
    hbs_append_to_source(${glue}/in_place.c INCLUDE_DIRECTORIES ${bootutil})
    target_sources(app PRIVATE ${glue}/in_place.c)
  endif()

  hbs_mcuboot_has(parameter ${suffix} ", uint32_t start_offset$")
  if(parameter)
    foreach(source IN ITEMS "${original}" ${glue}/validate.c)
      hbs_append_to_source("${source}" COMPILE_DEFINITIONS HBS_MCUBOOT_HAS_START_OFFSET)
    endforeach()
  endif()
endfunction()

# Whatever loader or hook chose the image, main() jumps only to the one that our check accepted.
function(hbs_guard_jump glue)
  set(main ${APPLICATION_SOURCE_DIR}/main.c)
  file(READ "${main}" text)
  string(REGEX MATCHALL "\n[ \t]+do_boot[(]" jumps "${text}")
  list(LENGTH jumps jumps)
  set(gap "[ \t\r\n]*")
  set(last_steps "BOOTABLE_IMAGE_FOUND[)].${gap}ZEPHYR_BOOT_LOG_STOP[(][)].${gap}do_boot[(]&rsp[)]")
  if(jumps GREATER 0 AND text MATCHES "#include \"do_boot[.]h\"")
    hbs_append_to_source("${main}" COMPILE_DEFINITIONS HBS_MCUBOOT_HAS_DO_BOOT_H)
  elseif(NOT jumps EQUAL 1 OR NOT text MATCHES "${last_steps}")
    message(FATAL_ERROR "mcuboot-hbs: this MCUboot's main.c starts the application in a way that "
      "this module cannot guard. docs/reference/evidence.md lists the versions that work."
    )
  endif()
  hbs_append_to_source("${main}" COMPILE_OPTIONS -include ${glue}/jump.h)
endfunction()

# Hashing the image costs more than any signature, so our SHA-256 takes TinyCrypt's place.
function(hbs_replace_sha256 glue)
  hbs_mcuboot_source(tinycrypt "/tinycrypt/lib/source/sha256[.]c")
  if(tinycrypt)
    hbs_append_to_source("${tinycrypt}" HEADER_FILE_ONLY TRUE)
    target_sources(app PRIVATE ${glue}/tinycrypt_sha256.c)
  endif()
endfunction()

# The flash driver reads with memcpy() all that is swapped, decrypted or not hashed in place, and C
# libraries that are built for size copy by the byte.
function(hbs_replace_memcpy glue)
  target_sources(app PRIVATE ${glue}/copy.c)
  # The compiler would turn the loops into calls of memcpy(), and LTO would see no caller.
  hbs_append_to_source(${glue}/copy.c COMPILE_OPTIONS
    -ffreestanding -fno-lto $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>
  )
endfunction()

function(hbs_extend_mcuboot)
  cmake_path(SET glue NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../src")
  hbs_wrap_validation(${glue})
  hbs_guard_jump(${glue})
  if(NOT CONFIG_BOOT_HBS_KEEP_MCUBOOT_SHA256)
    hbs_replace_sha256(${glue})
  endif()
  if(CONFIG_BOOT_HBS_WORD_COPY)
    hbs_replace_memcpy(${glue})
  endif()
  hbs_publish_limits()
endfunction()

# Modules are read before MCUboot's CMakeLists.txt has listed its sources.
cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL hbs_extend_mcuboot)
