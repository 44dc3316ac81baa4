# SPDX-License-Identifier: Apache-2.0

if(CONFIG_HBS_ENGINE_STM32F4 AND NOT CONFIG_SOC MATCHES "^stm32f4(37|39|79)")
  message(FATAL_ERROR "mcuboot-hbs: the ${CONFIG_SOC} has no HASH processor that computes SHA-256. "
    "Of the STM32F4s, only the F437, F439 and F479 do."
  )
elseif(CONFIG_BOOT_USE_TINYCRYPT AND (CONFIG_MBEDTLS OR
       (CONFIG_HBS_ENGINE_PSA AND NOT CONFIG_PSA_CRYPTO_CLIENT)))
  message(FATAL_ERROR "mcuboot-hbs: this hash engine needs Mbed TLS, which MCUboot does not allow "
    "beside TinyCrypt. Add a classical signature that Mbed TLS or PSA verifies."
  )
elseif(CONFIG_HBS_ENGINE_PSA AND NOT (CONFIG_PSA_CRYPTO_CLIENT AND CONFIG_PSA_WANT_ALG_SHA_256))
  message(FATAL_ERROR "mcuboot-hbs: the PSA hash engine needs a provider of that API, such as "
    "CONFIG_MBEDTLS_PSA_CRYPTO_C=y, and CONFIG_PSA_WANT_ALG_SHA_256=y."
  )
elseif(CONFIG_HBS_ENGINE_CRYPTO AND "${CONFIG_HBS_ENGINE_DEVICE}" STREQUAL "")
  message(FATAL_ERROR "mcuboot-hbs: name the crypto device in CONFIG_HBS_ENGINE_DEVICE.")
endif()

if(CONFIG_BOOT_HBS AND NOT CONFIG_BOOT_HBS_HASH_IN_PLACE)
  message(WARNING "mcuboot-hbs: without CONFIG_BOOT_HBS_HASH_IN_PLACE, the hash engine gets only the "
    "chains of LMS, and software hashes the image."
  )
endif()

zephyr_include_directories(include)
zephyr_compile_definitions(HBS_SHA256_MESSAGES)

zephyr_library_named(hbs_engine)
zephyr_library_sources(guard.c)
zephyr_library_sources_ifdef(CONFIG_HBS_ENGINE_STM32F4 stm32f4.c)
zephyr_library_sources_ifdef(CONFIG_HBS_ENGINE_PSA psa.c)
zephyr_library_sources_ifdef(CONFIG_HBS_ENGINE_CRYPTO zephyr_crypto.c)
if(CONFIG_HBS_ENGINE_PSA AND CONFIG_MBEDTLS)
  zephyr_library_link_libraries(mbedTLS)
endif()
