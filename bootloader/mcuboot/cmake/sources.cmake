# Looks at the sources that this MCUboot builds, since its version says little about what it does.
# These work only once MCUboot's CMakeLists.txt has been read.
#
# SPDX-License-Identifier: Apache-2.0

# Put the source of MCUboot whose path ends in <suffix> in <output>; empty if it is not built.
function(hbs_mcuboot_source output suffix)
  get_target_property(in_app app SOURCES)
  get_target_property(in_zephyr zephyr SOURCES)
  set(sources ${in_app} ${in_zephyr})
  list(FILTER sources INCLUDE REGEX "${suffix}$")
  list(REMOVE_DUPLICATES sources)
  set(${output} "${sources}" PARENT_SCOPE)
endfunction()

# Put in <output> whether that source is built and has a line that matches <pattern>.
function(hbs_mcuboot_has output suffix pattern)
  hbs_mcuboot_source(source "${suffix}")
  set(${output} FALSE PARENT_SCOPE)
  if(source)
    file(STRINGS "${source}" lines REGEX "${pattern}")
    if(lines)
      set(${output} TRUE PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Add to a property of one of those sources, whichever of the two targets compiles it.
function(hbs_append_to_source source property)
  set_property(SOURCE "${source}" TARGET_DIRECTORY app zephyr APPEND PROPERTY ${property} ${ARGN})
endfunction()
