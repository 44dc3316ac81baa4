"""An emulated microcontroller that calls one function of a bare-metal ELF file at a time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import unicorn
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

FLASH = range(0x0800_0000, 0x0820_0000)
STATIC_RAM = range(0x2000_0000, 0x2001_0000)
STACK = range(0x2002_0000, 0x2002_2000)
ARGUMENTS = range(0x2100_0000, 0x2300_0000)

# The function returns here, which ends the emulation.
EXIT = FLASH.stop - 0x100
UNUSED_STACK = b"\xcd"


@dataclass(frozen=True)
class Core:
    """A processor and its calling convention."""

    architecture: int
    mode: int
    model: int | None
    arguments: tuple[int, ...]
    sp: int
    link: int
    thumb: int
    byte_order: Literal["little", "big"] = "little"


def _cortex(model: int) -> Core:
    mode = unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS
    arguments = (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2, arm.UC_ARM_REG_R3)
    return Core(
        unicorn.UC_ARCH_ARM, mode, model, arguments, arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR, 1
    )


CORTEX_M0 = _cortex(arm.UC_CPU_ARM_CORTEX_M0)
CORTEX_M3 = _cortex(arm.UC_CPU_ARM_CORTEX_M3)
CORTEX_M4 = _cortex(arm.UC_CPU_ARM_CORTEX_M4)
CORTEX_M33 = _cortex(arm.UC_CPU_ARM_CORTEX_M33)
BIG_ENDIAN = replace(CORTEX_M4, mode=unicorn.UC_MODE_ARMBE8, model=None, thumb=0, byte_order="big")
RISCV32 = Core(
    unicorn.UC_ARCH_RISCV,
    unicorn.UC_MODE_RISCV32,
    None,
    tuple(range(riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A7 + 1)),
    riscv.UC_RISCV_REG_SP,
    riscv.UC_RISCV_REG_RA,
    0,
)

# Bytes are passed by pointer. So is a bytearray, which also receives what the function wrote.
Argument = int | bytes | bytearray


class Machine:
    #: Where the first argument that is passed by pointer lies.
    arguments_start = ARGUMENTS.start

    def __init__(self, elf: Path, core: Core = CORTEX_M4) -> None:
        self.core = core
        self.cpu = unicorn.Uc(core.architecture, core.mode)
        if core.model is not None:
            self.cpu.ctl_set_cpu_model(core.model)
        data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        self.cpu.mem_map(FLASH.start, len(FLASH), unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self.cpu.mem_map(STATIC_RAM.start, len(STATIC_RAM))
        self.cpu.mem_map(STACK.start, len(STACK), data)
        self.cpu.mem_map(ARGUMENTS.start, len(ARGUMENTS), data)
        self.flash_size = self.ram_size = 0
        self.symbols: dict[str, int] = {}
        self.functions: dict[str, range] = {}
        self._labels: list[tuple[int, str]] = []
        self._entry_sp = STACK.stop
        with open(elf, "rb") as file:
            self._load(ELFFile(file))
        self.clear_stack()

    def _load(self, elf: ELFFile) -> None:
        for section in elf.iter_sections():
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.data_size:
                self.cpu.mem_write(section["sh_addr"], section.data())
                self.flash_size += section.data_size * (section["sh_type"] != "SHT_NOBITS")
                self.ram_size += section.data_size * (section["sh_addr"] in STATIC_RAM)
        symbols = elf.get_section_by_name(".symtab")
        assert isinstance(symbols, SymbolTableSection)
        for symbol in symbols.iter_symbols():
            address = symbol["st_value"]
            if symbol["st_info"]["type"] == "STT_FUNC":
                address &= ~self.core.thumb
                self.functions[symbol.name] = range(address, address + symbol["st_size"])
            self.symbols[symbol.name] = address
            self._labels.append((address, symbol.name))

    def labels(self, prefix: str) -> list[int]:
        """The addresses of all symbols that start with `prefix`, in order. Names may repeat."""
        return sorted(address for address, name in self._labels if name.startswith(prefix))

    def clear_stack(self) -> None:
        self.cpu.mem_write(STACK.start, UNUSED_STACK * len(STACK))

    def stack_used(self) -> int:
        """The deepest that any call has written since the stack was cleared."""
        below = self.cpu.mem_read(STACK.start, self._entry_sp - STACK.start)
        return len(below.lstrip(UNUSED_STACK))

    def prepare(self, *arguments: Argument) -> list[int]:
        """Set up memory and registers for a call, and return the arguments as words."""
        words, free = [], ARGUMENTS.start
        for argument in arguments:
            if isinstance(argument, int):
                words.append(argument)
                continue
            if free + len(argument) > ARGUMENTS.stop:
                raise ValueError(f"the emulator holds at most {len(ARGUMENTS) >> 20} MiB of input")
            self.cpu.mem_write(free, bytes(argument))
            words.append(free)
            free += len(argument) + -len(argument) % 8
        for register, word in zip(self.core.arguments, words, strict=False):
            self.cpu.reg_write(register, word)
        spilled = b"".join(
            word.to_bytes(4, self.core.byte_order) for word in words[len(self.core.arguments) :]
        )
        self._entry_sp = STACK.stop - 32
        self.cpu.mem_write(self._entry_sp, spilled)
        self.cpu.reg_write(self.core.sp, self._entry_sp)
        self.cpu.reg_write(self.core.link, EXIT | self.core.thumb)
        return words

    def call(self, function: str, *arguments: Argument) -> int:
        words = self.prepare(*arguments)
        self.cpu.emu_start(self.symbols[function] | self.core.thumb, EXIT)
        for argument, word in zip(arguments, words, strict=True):
            if isinstance(argument, bytearray):
                argument[:] = self.cpu.mem_read(word, len(argument))
        return self.result

    @property
    def result(self) -> int:
        return int(self.cpu.reg_read(self.core.arguments[0]))
