# SPDX-License-Identifier: Apache-2.0

manifest:
  self:
    path: mcuboot-hbs
    west-commands: sign-tool/west/west-commands.yml

  remotes:
    - name: zephyrproject-rtos
      url-base: https://github.com/zephyrproject-rtos
    - name: mcu-tools
      url-base: https://github.com/mcu-tools

  projects:
    - name: mcuboot
      remote: mcu-tools
      revision: v2.4.0
      path: bootloader/mcuboot
    - name: zephyr
      remote: zephyrproject-rtos
      revision: v4.2.0
      import:
        name-allowlist:
          - cmsis_6
          - hal_nxp
          - hal_stm32
          - mbedtls
          - tf-psa-crypto
          - zcbor
