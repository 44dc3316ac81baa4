# SPDX-License-Identifier: Apache-2.0

west-commands:
  - file: sign-tool/west/hbs_sign_command.py
    commands:
      - name: hbs-sign
        class: HbsSign
        help: sign a build with a hash-based key
  - file: sign-tool/west/hbs_installer_command.py
    commands:
      - name: hbs-installer
        class: HbsInstaller
        help: make an image that replaces an old MCUboot
