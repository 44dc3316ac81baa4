# A build takes longer than all its tests, so each scenario combines independent features.
# With --integration, Twister runs each scenario on its integration_platforms only.
common:
  sysbuild: true
  harness: pytest
  timeout: 1800
  tags: hbs
  platform_allow: [frdm_k64f, stm32f4_disco]
tests:
  hbs.overwrite.lms_small:
    platform_allow: [nucleo_f429zi]
    integration_platforms: [frdm_k64f, nucleo_f429zi]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - SB_CONFIG_BOOT_HBS_PROFILE_SMALL=y
      - SB_CONFIG_MCUBOOT_MODE_OVERWRITE_ONLY=y
      - mcuboot_CONFIG_MCUBOOT_DOWNGRADE_PREVENTION=y
      - mcuboot_CONFIG_BOOT_FIH_PROFILE_LOW=y
      - mcuboot_CONFIG_BOOT_GO_HOOKS=y
      - mcuboot_CONFIG_BOOT_HBS_ALLOW_HOOKS=y
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_overwrite.py
        - ../scenarios/test_downgrade.py
        - ../scenarios/test_hooks.py

  hbs.move.xmss_lto:
    integration_platforms: [frdm_k64f, stm32f4_disco]
    extra_args:
      - TEST_KEYS=xmss-sha2-10-256
      - SB_CONFIG_MCUBOOT_MODE_SWAP_USING_MOVE=y
      - mcuboot_CONFIG_MCUBOOT_DOWNGRADE_PREVENTION=y
      - mcuboot_CONFIG_MCUBOOT_DOWNGRADE_PREVENTION_SECURITY_COUNTER=y
      - mcuboot_CONFIG_BOOT_FIH_PROFILE_MEDIUM=y
      - mcuboot_CONFIG_ISR_TABLES_LOCAL_DECLARATION=y
      - mcuboot_CONFIG_LTO=y
      - CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS="--security-counter=5"
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_swap.py
        - ../scenarios/test_size_limit.py
        - ../scenarios/test_security_counter.py

  hbs.offset.hss:
    integration_platforms: [frdm_k64f]
    extra_args:
      - TEST_KEYS=hss-sha256-h5-w8+h5-w4
      - SB_CONFIG_MCUBOOT_MODE_SWAP_USING_OFFSET=y
      - mcuboot_CONFIG_MCUBOOT_SERIAL=y
      - mcuboot_CONFIG_BOOT_SERIAL_NO_APPLICATION=y
      - mcuboot_CONFIG_BOOT_SERIAL_ENTRANCE_GPIO=n
      - mcuboot_CONFIG_UART_CONSOLE=n
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_swap.py
        - ../scenarios/test_size_limit.py
        - ../scenarios/test_serial_listing.py

  hbs.several_keys:
    integration_platforms: [frdm_k64f]
    extra_args:
      - TEST_KEYS=lms-sha256-192-h10-w4,xmss-sha2-10-256,hss-sha256-h5-w8+h5-w4,slh-dsa-sha2-128s
      - SB_CONFIG_BOOT_ENCRYPTION=y
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_keys.py
        - ../scenarios/test_encryption.py

  hbs.scratch.ecdsa_encrypted:
    integration_platforms: [stm32f4_disco]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - TEST_CLASSICAL=ecdsa-p256
      - SB_CONFIG_BOOT_SIGNATURE_TYPE_ECDSA_P256=y
      - SB_CONFIG_BOOT_ENCRYPTION=y
      - SB_CONFIG_MCUBOOT_MODE_SWAP_SCRATCH=y
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_swap.py
        - ../scenarios/test_size_limit.py
        - ../scenarios/test_hybrid.py
        - ../scenarios/test_encryption.py

  hbs.direct_xip.ed25519:
    integration_platforms: [stm32f4_disco]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w8
      - TEST_CLASSICAL=ed25519
      - SB_CONFIG_BOOT_SIGNATURE_TYPE_ED25519=y
      - SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP=y
      - SB_CONFIG_BOOT_HBS_KEEP_MCUBOOT_SHA256=y
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_hybrid.py
        - ../scenarios/test_direct_xip.py

  hbs.direct_xip.revert:
    integration_platforms: [frdm_k64f]
    extra_args:
      - TEST_KEYS=lms-shake256-192-h5-w4
      - SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP_WITH_REVERT=y
    harness_config:
      pytest_root:
        - ../scenarios/test_direct_xip_revert.py

  hbs.firmware_updater:
    integration_platforms: [stm32f4_disco]
    extra_args:
      - TEST_KEYS=xmssmt-sha2-20-4-256
      - SB_CONFIG_MCUBOOT_MODE_FIRMWARE_UPDATER=y
      - mcuboot_CONFIG_BOOT_FIRMWARE_LOADER_NO_APPLICATION=y
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_firmware_updater.py

  hbs.ram_load.ramfunc:
    integration_platforms: [frdm_k64f]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - SB_CONFIG_BOOT_HBS_RAMFUNC=y
      - SB_CONFIG_MCUBOOT_MODE_RAM_LOAD=y
      # Only the hex file says where in flash an image for RAM belongs.
      - CONFIG_BUILD_OUTPUT_HEX=y
      - mcuboot_CONFIG_BOOT_IMAGE_EXECUTABLE_RAM_START=0x20000000
      - mcuboot_CONFIG_BOOT_IMAGE_EXECUTABLE_RAM_SIZE=65536
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_ram_load.py

  hbs.single_slot.xmss_small:
    integration_platforms: [stm32f4_disco]
    extra_args:
      - TEST_KEYS=xmss-sha2-10-192
      - SB_CONFIG_BOOT_HBS_PROFILE_SMALL=y
      - SB_CONFIG_MCUBOOT_MODE_SINGLE_APP=y
      - mcuboot_CONFIG_MCUBOOT_SERIAL=y
      - mcuboot_CONFIG_BOOT_SERIAL_NO_APPLICATION=y
      - mcuboot_CONFIG_BOOT_SERIAL_ENTRANCE_GPIO=n
      - mcuboot_CONFIG_UART_CONSOLE=n
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_serial_recovery.py

  hbs.two_images:
    integration_platforms: [frdm_k64f]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - mcuboot_CONFIG_UPDATEABLE_IMAGE_NUMBER=2
    harness_config:
      pytest_root:
        - ../scenarios/test_two_images.py

  hbs.fih_high:
    integration_platforms: [frdm_k64f]
    platform_exclude: [stm32f4_disco]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - TEST_CLASSICAL=ed25519
      - SB_CONFIG_BOOT_SIGNATURE_TYPE_ED25519=y
      - mcuboot_CONFIG_BOOT_FIH_PROFILE_HIGH=y
    harness_config:
      pytest_root:
        - ../scenarios/test_boot.py
        - ../scenarios/test_hybrid.py

  hbs.trust_list.two_images:
    integration_platforms: [frdm_k64f, stm32f4_disco]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w1,hss-sha256-h5-w2+h5-w2
      - TEST_TRUST_FILE=y
      - mcuboot_CONFIG_UPDATEABLE_IMAGE_NUMBER=2
      - mcuboot_CONFIG_MCUBOOT_HW_DOWNGRADE_PREVENTION=y
      - CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS="--security-counter=1"
    harness_config:
      pytest_root:
        - ../scenarios/test_trust_list.py
        - ../scenarios/test_trust_list_revoking.py
        - ../scenarios/test_trust_list_two_images.py
        - ../scenarios/test_trust_list_counter.py
        - ../scenarios/test_trust_list_power.py

  hbs.trust_list.overwrite:
    integration_platforms: [stm32f4_disco]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - TEST_TRUST_FILE=y
      - SB_CONFIG_MCUBOOT_MODE_OVERWRITE_ONLY=y
    harness_config:
      pytest_root:
        - ../scenarios/test_trust_list.py
        - ../scenarios/test_trust_list_build.py

  hbs.trust_list.direct_xip:
    integration_platforms: [stm32f4_disco]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - SB_CONFIG_BOOT_HBS_TRUST=y
      - SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP=y
    harness_config:
      pytest_root:
        - ../scenarios/test_trust_list.py
        - ../scenarios/test_trust_list_direct_xip.py

  hbs.trust_list.direct_xip_revert:
    integration_platforms: [frdm_k64f]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - SB_CONFIG_BOOT_HBS_TRUST=y
      - SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP_WITH_REVERT=y
    harness_config:
      pytest_root:
        - ../scenarios/test_trust_list.py
        - ../scenarios/test_trust_list_direct_xip.py

  hbs.flash_lock:
    platform_allow: [nucleo_f429zi]
    integration_platforms: [frdm_k64f, stm32f4_disco, nucleo_f429zi]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - SB_CONFIG_BOOT_HBS_TRUST=y
      - SB_CONFIG_MCUBOOT_MODE_OVERWRITE_ONLY=y
      - EXTRA_CONF_FILE=hostile/hostile.conf
    harness_config:
      pytest_root:
        - ../scenarios/lock

  hbs.engine.stm32f4:
    platform_allow: [nucleo_f439zi]
    platform_exclude: [frdm_k64f, stm32f4_disco]
    integration_platforms: [nucleo_f439zi]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - SB_CONFIG_BOOT_HBS_TRUST=y
      - EXTRA_CONF_FILE=hal_hash/hal_hash.conf
    harness_config:
      pytest_root:
        - ../scenarios/test_hash_engine.py
        - ../scenarios/test_boot.py
        - ../scenarios/test_swap.py

  hbs.engine.psa:
    integration_platforms: [frdm_k64f]
    platform_exclude: [stm32f4_disco]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - TEST_CLASSICAL=ed25519
      - SB_CONFIG_BOOT_SIGNATURE_TYPE_ED25519=y
      - SB_CONFIG_BOOT_HBS_ENGINE_PSA=y
    harness_config:
      pytest_root:
        - ../scenarios/test_engine_adapter.py
        - ../scenarios/test_swap.py

  hbs.engine.crypto:
    integration_platforms: [frdm_k64f]
    platform_exclude: [stm32f4_disco]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - TEST_CLASSICAL=ed25519
      - SB_CONFIG_BOOT_SIGNATURE_TYPE_ED25519=y
      - SB_CONFIG_BOOT_HBS_ENGINE_CRYPTO=y
    harness_config:
      pytest_root:
        - ../scenarios/test_engine_adapter.py
        - ../scenarios/test_swap.py

  hbs.cortex_m0plus:
    platform_allow: [nucleo_g0b1re]
    platform_exclude: [frdm_k64f, stm32f4_disco]
    integration_platforms: [nucleo_g0b1re]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - SB_CONFIG_MCUBOOT_MODE_SWAP_USING_MOVE=y
    harness_config:
      pytest_root:
        - ../scenarios/test_processors.py
        - ../scenarios/test_boot.py
        - ../scenarios/test_in_place.py

  hbs.cortex_m33:
    platform_allow: [nucleo_l552ze_q]
    platform_exclude: [frdm_k64f, stm32f4_disco]
    integration_platforms: [nucleo_l552ze_q]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - SB_CONFIG_MCUBOOT_MODE_SWAP_USING_OFFSET=y
      - SB_CONFIG_BOOT_ENCRYPTION=y
    harness_config:
      pytest_root:
        - ../scenarios/test_processors.py
        - ../scenarios/test_boot.py
        - ../scenarios/test_in_place.py
        - ../scenarios/test_encryption.py

  hbs.riscv:
    platform_allow: [riscv32_virtual]
    platform_exclude: [frdm_k64f, stm32f4_disco]
    extra_args:
      - TEST_KEYS=lms-sha256-h10-w4
      - SB_CONFIG_MCUBOOT_MODE_SWAP_USING_MOVE=y
    harness_config:
      pytest_root:
        - ../scenarios/test_processors.py
        - ../scenarios/test_boot.py
