# SPDX-License-Identifier: Apache-2.0

name: mcuboot-hbs
build:
  cmake: bootloader/mcuboot
  kconfig: bootloader/mcuboot/Kconfig
  sysbuild-cmake: bootloader/mcuboot/sysbuild
  sysbuild-kconfig: bootloader/mcuboot/sysbuild/Kconfig
samples:
  - app
tests:
  - tests/twister
runners:
  - file: sign-tool/west/flash_guard.py
  - file: boards/renode/runner.py
