sample:
  name: Updates over SMP, signed with a hash-based key
tests:
  hbs.app:
    sysbuild: true
    tags: hbs
    timeout: 3600
    platform_allow: [frdm_k64f, stm32f4_disco, nucleo_f429zi]
    integration_platforms: [frdm_k64f, stm32f4_disco]
    # Without this, the STM32 flash driver reads SysTick for every word, which is slow to emulate.
    extra_args: [mcuboot_CONFIG_TICKLESS_KERNEL=n]
    harness: pytest
    harness_config:
      pytest_root:
        - ../tests/twister/scenarios/test_boot.py
        - ../tests/twister/scenarios/test_smp.py
        - ../tests/twister/scenarios/test_refusals.py
        - ../tests/twister/scenarios/test_flash_model.py
  hbs.app.trust_list:
    sysbuild: true
    tags: hbs
    timeout: 3600
    platform_allow: [frdm_k64f, stm32f4_disco]
    integration_platforms: [frdm_k64f]
    extra_args:
      - SB_CONFIG_BOOT_HBS_TRUST=y
      - SB_CONFIG_MCUBOOT_MODE_SWAP_USING_OFFSET=y
      - SB_CONFIG_BOOT_ENCRYPTION=y
      # MCUboot's own sample key.
      - SB_CONFIG_BOOT_ENCRYPTION_KEY_FILE="${ZEPHYR_MCUBOOT_MODULE_DIR}/enc-ec256-priv.pem"
      - mcuboot_CONFIG_TICKLESS_KERNEL=n
    harness: pytest
    harness_config:
      pytest_root:
        - ../tests/twister/scenarios/test_trust_list_smp.py
  hbs.app.first_stage:
    sysbuild: true
    tags: hbs
    timeout: 3600
    platform_allow: [frdm_k64f, stm32f4_disco, nucleo_f429zi]
    integration_platforms: [frdm_k64f, stm32f4_disco]
    extra_args:
      - SB_CONFIG_BOOT_HBS_FIRST_STAGE=y
      # The emulator is slow to wait for a watchdog.
      - SB_CONFIG_BOOT_HBS_TRIAL_SECONDS=1
      - mcuboot_CONFIG_TICKLESS_KERNEL=n
    harness: pytest
    harness_config:
      pytest_root:
        - ../tests/twister/scenarios/test_first_stage.py
  hbs.app.migrate:
    sysbuild: true
    tags: hbs
    timeout: 3600
    # Zephyr has a layout of its own for these two. The scenario builds the old firmware itself.
    platform_allow: [frdm_k64f, nucleo_f429zi]
    integration_platforms: [frdm_k64f, nucleo_f429zi]
    extra_args:
      - SB_CONFIG_BOOT_HBS_FIRST_STAGE=y
      - SB_CONFIG_BOOT_HBS_TRIAL_SECONDS=1
      # It is the bootloader that has to refuse an ECDSA image.
      - CONFIG_HBS_CHECK_UPLOAD=n
      - mcuboot_CONFIG_TICKLESS_KERNEL=n
    harness: pytest
    harness_config:
      pytest_root:
        - ../tests/twister/scenarios/test_migrate.py
