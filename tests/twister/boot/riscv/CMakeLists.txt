# SPDX-License-Identifier: Apache-2.0

zephyr_include_directories(include)

# Debian's GCC 12 finds no libgcc for an -march that names Zicsr.
execute_process(COMMAND ${CMAKE_C_COMPILER} -march=rv32imac -mabi=ilp32 -print-libgcc-file-name
  OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY
)
cmake_path(GET libgcc PARENT_PATH folder)
zephyr_link_libraries(-L${folder})
