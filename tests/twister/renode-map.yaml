# Twister's hardware map for the emulated boards. Run Twister from the top of this repository.
#
# The fixture "renode" lets the scenarios program the emulator directly, read its flash and cut its
# power. nucleo_f429zi goes without it, and so is driven exactly as a board is: by "west flash" and
# a serial port alone.
- platform: frdm_k64f
  id: emulated-frdm_k64f
  product: Renode
  connected: true
  runner: hbs-renode
  serial_pty: python3 boards/renode/emulator.py frdm_k64f
  flash_timeout: 180
  fixtures: [renode]

- platform: stm32f4_disco
  id: emulated-stm32f4_disco
  product: Renode
  connected: true
  runner: hbs-renode
  serial_pty: python3 boards/renode/emulator.py stm32f4_disco
  flash_timeout: 180
  fixtures: [renode]

- platform: nucleo_f429zi
  id: emulated-nucleo_f429zi
  product: Renode
  connected: true
  runner: hbs-renode
  serial_pty: python3 boards/renode/emulator.py nucleo_f429zi
  flash_timeout: 180

- platform: nucleo_f439zi
  id: emulated-nucleo_f439zi
  product: Renode
  connected: true
  runner: hbs-renode
  serial_pty: python3 boards/renode/emulator.py nucleo_f439zi
  flash_timeout: 180
  fixtures: [renode]

- platform: nucleo_g0b1re
  id: emulated-nucleo_g0b1re
  product: Renode
  connected: true
  runner: hbs-renode
  serial_pty: python3 boards/renode/emulator.py nucleo_g0b1re
  flash_timeout: 180
  fixtures: [renode]

- platform: nucleo_l552ze_q
  id: emulated-nucleo_l552ze_q
  product: Renode
  connected: true
  runner: hbs-renode
  serial_pty: python3 boards/renode/emulator.py nucleo_l552ze_q
  flash_timeout: 180
  fixtures: [renode]

- platform: riscv32_virtual
  id: emulated-riscv32_virtual
  product: Renode
  connected: true
  runner: hbs-renode
  serial_pty: python3 boards/renode/emulator.py riscv32_virtual
  flash_timeout: 180
  fixtures: [renode]
