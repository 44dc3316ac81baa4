name: hbs-test-riscv
build:
  cmake: .
  kconfig: Kconfig
