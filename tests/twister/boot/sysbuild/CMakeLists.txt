# Sysbuild's entry point, which first makes the scenario's keys in the build folder.
#
# TEST_KEYS       the types of the trusted hash-based keys, with commas; the first signs the build
# TEST_CLASSICAL  the type of the classical key, for hybrid mode
# TEST_TRUST_FILE if set, the factory's trust list names only an owner, and the application carries
#                 the list that brings the keys
#
# SPDX-License-Identifier: Apache-2.0

function(make_key output name type)
  set(key ${CMAKE_BINARY_DIR}/keys/${name}.key)
  if(NOT EXISTS ${key})
    file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/keys)
    execute_process(COMMAND sign-tool keygen --type ${type} --key ${key} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${output} ${key} PARENT_SCOPE)
endfunction()

string(REPLACE "," ";" types "${TEST_KEYS}")
foreach(type IN LISTS types)
  make_key(key ${type} ${type})
  list(APPEND keys ${key})
endforeach()
list(POP_FRONT keys signing_key)
list(JOIN keys "," extra_keys)
set(settings "SB_CONFIG_BOOT_HBS_KEY_FILE=\"${signing_key}\"\n")
if(TEST_TRUST_FILE)
  include(${CMAKE_CURRENT_LIST_DIR}/trust.cmake)
else()
  string(APPEND settings "SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES=\"${extra_keys}\"\n")
endif()

# The highest hardening needs a signature that Mbed TLS verifies, and TF-PSA-Crypto has no Ed25519.
if(mcuboot_CONFIG_BOOT_FIH_PROFILE_HIGH AND EXISTS $ENV{ZEPHYR_BASE}/modules/mbedtls/Kconfig.tf-psa-crypto)
  set(TEST_HAS_TF_PSA_CRYPTO TRUE)
  set(TEST_CLASSICAL ecdsa-p256)
  unset(SB_CONFIG_BOOT_SIGNATURE_TYPE_ED25519 CACHE)
  string(APPEND settings "SB_CONFIG_BOOT_SIGNATURE_TYPE_ECDSA_P256=y\n")
endif()

if(TEST_CLASSICAL)
  make_key(key classical ${TEST_CLASSICAL})
  string(APPEND settings "SB_CONFIG_BOOT_SIGNATURE_KEY_FILE=\"${key}\"\n")
endif()
if(SB_CONFIG_BOOT_ENCRYPTION)
  make_key(key encryption ecdsa-p256)
  string(APPEND settings "SB_CONFIG_BOOT_ENCRYPTION_KEY_FILE=\"${key}\"\n")
endif()

set(SB_EXTRA_CONF_FILE ${CMAKE_BINARY_DIR}/keys.conf)
file(CONFIGURE OUTPUT ${SB_EXTRA_CONF_FILE} CONTENT "${settings}" @ONLY)

find_package(Sysbuild REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(sysbuild LANGUAGES)
