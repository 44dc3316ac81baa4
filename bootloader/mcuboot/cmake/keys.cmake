# Finding keys and running sign-tool, for sysbuild and for the images.
#
# SPDX-License-Identifier: Apache-2.0

include_guard(GLOBAL)

# Run sign-tool with the given arguments and put what it prints in <output>.
function(hbs_sign_tool output)
  execute_process(
    COMMAND ${PYTHON_EXECUTABLE} -m hbs_sign ${ARGN}
    OUTPUT_VARIABLE stdout ERROR_VARIABLE stderr RESULT_VARIABLE status
  )
  if(stderr MATCHES "No module named '?hbs_sign")
    cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../..")
    message(FATAL_ERROR "mcuboot-hbs: sign-tool is not installed for the Python of this build:\n"
      "  ${PYTHON_EXECUTABLE} -m pip install \"${root}\""
    )
  elseif(NOT status EQUAL 0)
    message(FATAL_ERROR "mcuboot-hbs: ${stderr}")
  endif()
  set(${output} "${stdout}" PARENT_SCOPE)
endfunction()

# Put the absolute paths of the comma-separated <files> in the list <output>. A relative path starts
# at the application's configuration folder or, failing that, at the top of the west workspace. The
# address of a key on a signing server stays as it is.
function(hbs_find_files output kind files)
  string(CONFIGURE "${files}" files)
  string(REPLACE "," ";" files "${files}")
  set(found)
  foreach(file IN LISTS files)
    string(STRIP "${file}" file)
    if(file STREQUAL "")
      continue()
    elseif(kind STREQUAL "key" AND file MATCHES "^https://")
      list(APPEND found "${file}")
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${APPLICATION_CONFIG_DIR}" OUTPUT_VARIABLE path)
    if(NOT EXISTS "${path}" AND WEST_TOPDIR)
      cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${WEST_TOPDIR}" OUTPUT_VARIABLE path)
    endif()
    if(NOT EXISTS "${path}")
      message(FATAL_ERROR "mcuboot-hbs: the ${kind} ${file} does not exist. A relative path starts "
        "at ${APPLICATION_CONFIG_DIR} or at the top of the west workspace."
      )
    endif()
    list(APPEND found "${path}")
  endforeach()
  set(${output} "${found}" PARENT_SCOPE)
endfunction()

function(hbs_find_keys output files)
  hbs_find_files(found key "${files}")
  set(${output} "${found}" PARENT_SCOPE)
endfunction()

function(hbs_find_lists output files)
  hbs_find_files(found "trust list" "${files}")
  set(${output} "${found}" PARENT_SCOPE)
endfunction()

# Put the path of the workspace's development key of <type> in <output>, making it the first time.
function(hbs_development_key output type)
  set(workspace "${WEST_TOPDIR}")
  if(NOT workspace)
    cmake_path(GET ZEPHYR_BASE PARENT_PATH workspace)
  endif()
  set(folder "${workspace}/.hbs-keys")
  string(REGEX REPLACE "[^A-Za-z0-9+-]" "_" name "${type}")
  set(key "${folder}/${name}.key")

  # Twister configures many builds at once.
  file(LOCK "${folder}" DIRECTORY GUARD FUNCTION)
  if(NOT EXISTS "${key}")
    file(WRITE "${folder}/.gitignore" "*\n")
    message(STATUS "mcuboot-hbs: making a development key of type ${type}")
    hbs_sign_tool(ignored keygen --development --draft --type "${type}" --key "${key}")
  endif()
  set(${output} "${key}" PARENT_SCOPE)
endfunction()
