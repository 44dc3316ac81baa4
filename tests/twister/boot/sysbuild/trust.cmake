# Writes the two trust lists of TEST_TRUST_FILE, and adds them to the settings.
#
# SPDX-License-Identifier: Apache-2.0

set(lists ${CMAKE_BINARY_DIR}/keys)
list(GET types 0 owner_type)
make_key(owner owner ${owner_type})
list(JOIN types "\", \"" reserved)
set(owner_entry "[[key]]\nfile = \"owner.key\"\nmay = [\"trust\", \"images\"]\n")

if(NOT EXISTS ${lists}/second.bin)
  file(WRITE ${lists}/factory.toml
    "product = \"built\"\nserial = 1\nreserve = [\"${reserved}\"]\n${owner_entry}"
  )
  file(WRITE ${lists}/second.toml "product = \"built\"\nserial = 2\n${owner_entry}"
    "[[key]]\nfile = \"${signing_key}\"\nmay = [\"images\"]\n"
  )
  execute_process(COMMAND sign-tool trust sign --key ${owner} --previous factory.toml second.toml
    second.bin WORKING_DIRECTORY ${lists} COMMAND_ERROR_IS_FATAL ANY
  )
endif()
string(APPEND settings "SB_CONFIG_BOOT_HBS_TRUST_FILE=\"${lists}/factory.toml\"\n")
string(APPEND settings "SB_CONFIG_BOOT_HBS_TRUST_LISTS=\"${lists}/second.bin\"\n")
