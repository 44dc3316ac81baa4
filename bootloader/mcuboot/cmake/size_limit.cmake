# The longest image that MCUboot takes, from the numbers of a flash layout. It reads no build state.
#
# MCUboot decides this at run time, in bootutil_max_image_size() and boot_slots_compatible(). The
# estimate that its build reports is short of that in ways that differ from version to version.
#
# SPDX-License-Identifier: Apache-2.0

include_guard(GLOBAL)

function(hbs_round_up variable unit)
  math(EXPR rounded "(${${variable}} + ${unit} - 1) / ${unit} * ${unit}")
  set(${variable} ${rounded} PARENT_SCOPE)
endfunction()

function(hbs_smaller output first second)
  math(EXPR first "${first}")
  math(EXPR second "${second}")
  if(second LESS first)
    set(first ${second})
  endif()
  set(${output} ${first} PARENT_SCOPE)
endfunction()

# hbs_size_limit(<limit> <obstacle> MODE <mode> PRIMARY <bytes> ...)
#
# Put in <limit> the most bytes that a signed image can have, which may be negative. Put in
# <obstacle> what keeps MCUboot from installing any update, or nothing.
#
# MODE         move, offset, scratch, overwrite, or plain where an image stays in its slot
# PRIMARY, SECONDARY, SCRATCH   the sizes of the partitions
# SECTOR       the size of a sector; 1 if it is not known
# MAX_SECTORS  the sectors of a slot that MCUboot is built for
# WRITE        the unit of programming
# ALIGN        the size of a field of the trailer
# FIELDS       the number of those fields
# KEY          the size of each of the two encryption keys in the trailer, or 0
# LENIENT      true if MCUboot also swaps with a primary slot that is longer by its trailer
function(hbs_size_limit limit_output obstacle_output)
  set(numbers PRIMARY SECONDARY SCRATCH SECTOR MAX_SECTORS WRITE ALIGN FIELDS KEY)
  cmake_parse_arguments(ARG "" "MODE;LENIENT;${numbers}" "" ${ARGN})

  set(magic 16)
  hbs_round_up(magic ${ARG_ALIGN})
  hbs_round_up(ARG_KEY ${ARG_ALIGN})
  math(EXPR info "${magic} + ${ARG_FIELDS} * ${ARG_ALIGN} + 2 * ${ARG_KEY}")
  if(ARG_MODE STREQUAL "offset")
    math(EXPR status_of_sector "2 * ${ARG_WRITE}")
  else()
    math(EXPR status_of_sector "3 * ${ARG_WRITE}")
  endif()
  math(EXPR trailer "${info} + ${ARG_MAX_SECTORS} * ${status_of_sector}")
  math(EXPR surplus "${ARG_PRIMARY} - ${ARG_SECONDARY}")
  hbs_smaller(slot ${ARG_PRIMARY} ${ARG_SECONDARY})

  set(obstacle "")
  if(ARG_MODE STREQUAL "plain")
    math(EXPR limit "${ARG_PRIMARY} - ${info}")
  elseif(ARG_MODE STREQUAL "overwrite")
    math(EXPR limit "${slot} - ${info}")
    if(NOT surplus EQUAL 0)
      set(obstacle "overwrite-only needs two slots of one size")
    endif()
  elseif(ARG_MODE STREQUAL "scratch")
    # The sector in which the trailer starts passes through the scratch area, which has a trailer
    # of its own.
    math(EXPR limit "${slot} - ${trailer}")
    if(ARG_SECTOR GREATER 1)
      set(sector_end "${limit} + 1")
      hbs_round_up(sector_end ${ARG_SECTOR})
      hbs_smaller(limit ${limit} "${sector_end} - ${info} - ${status_of_sector}")
    endif()
    if(NOT surplus EQUAL 0)
      set(obstacle "swap using scratch needs two slots of one size")
    elseif(ARG_SCRATCH LESS ARG_SECTOR)
      set(obstacle "the scratch partition is smaller than a sector of ${ARG_SECTOR} bytes")
    endif()
  else()
    # The trailer takes whole sectors, and one slot keeps a sector free to swap through.
    hbs_round_up(trailer ${ARG_SECTOR})
    if(ARG_MODE STREQUAL "move")
      set(longer primary)
      math(EXPR rest "${surplus} - ${trailer} - 2 * ${ARG_SECTOR}")
      hbs_smaller(slot "${ARG_PRIMARY} - ${ARG_SECTOR}" ${ARG_SECONDARY})
    else()
      set(longer secondary)
      hbs_smaller(rest 0 "${surplus} - ${trailer} + ${ARG_SECTOR}")
      math(EXPR surplus "0 - ${surplus}")
      hbs_smaller(slot ${ARG_PRIMARY} "${ARG_SECONDARY} - ${ARG_SECTOR}")
    endif()
    math(EXPR limit "${slot} - ${trailer}")
    if(ARG_SECTOR GREATER 1 AND NOT surplus EQUAL 0 AND NOT surplus EQUAL ARG_SECTOR
       AND NOT (ARG_LENIENT AND rest EQUAL 0))
      set(obstacle "swap using ${ARG_MODE} needs equal slots, or a ${longer} one that is one sector longer")
    endif()
  endif()

  math(EXPR sectors "${ARG_PRIMARY} / ${ARG_SECTOR}")
  if(NOT ARG_MODE STREQUAL "plain" AND ARG_SECTOR GREATER 1 AND sectors GREATER ARG_MAX_SECTORS)
    set(obstacle "a slot has ${sectors} sectors, and CONFIG_BOOT_MAX_IMG_SECTORS is ${ARG_MAX_SECTORS}")
  endif()
  set(${limit_output} ${limit} PARENT_SCOPE)
  set(${obstacle_output} "${obstacle}" PARENT_SCOPE)
endfunction()
