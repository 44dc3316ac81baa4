"""The flash controllers and watchdogs of the two chips, as far as the first stage uses them."""

from __future__ import annotations

import ctypes
import mmap
import pickle
import struct
from abc import ABC, abstractmethod
from dataclasses import dataclass

import unicorn

from tools.m4.boards import FLASH_BASES

PAGE = 0x1000


@dataclass(frozen=True)
class Operation:
    """One erase of a sector, or one programming of the chip's smallest unit."""

    offset: int
    data: bytes
    is_erase: bool = False

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + len(self.data))


class Chip(ABC):
    """What outlives a reset is `flash` and `options`."""

    base: int
    size: int
    #: The protection that the chip keeps without power, as a bit for each unit.
    options = 0
    #: Whether the block swap is initialised, or the read protection is at level 2.
    defies_lock = False

    def __init__(self, cpu: unicorn.Uc) -> None:
        self.cpu = cpu
        self.flash = mmap.mmap(-1, self.size)
        pointer = ctypes.addressof(ctypes.c_char.from_buffer(self.flash))
        cpu.mem_map_ptr(self.base, self.size, unicorn.UC_PROT_READ, pointer)
        #: Offsets whose programming changes nothing, as in worn flash.
        self.worn = range(0)
        self.reset()

    def reset(self) -> None:
        self.journal: list[Operation] = []
        #: The rules of the reference manual that the firmware broke.
        self.violations: list[str] = []
        self.watchdog_seconds: float | None = None
        self.protected = self.options

    def save(self) -> tuple[bytes, bytes]:
        """The flash, and all the rest."""
        rest = {name: value for name, value in vars(self).items() if name not in ("cpu", "flash")}
        return bytes(self.flash), pickle.dumps(rest)

    def restore(self, flash: bytes, rest: bytes) -> None:
        self.flash[:] = flash
        vars(self).update(pickle.loads(rest))

    @abstractmethod
    def unit_at(self, offset: int) -> int:
        """The number of the unit of protection."""

    def is_protected(self, offset: int) -> bool:
        return bool(self.protected >> self.unit_at(offset) & 1)

    def _apply(self, operation: Operation) -> bool:
        if self.is_protected(operation.offset):
            return False
        self.journal.append(operation)
        if operation.is_erase or operation.offset not in self.worn:
            self.flash[operation.span] = operation.data
        return True

    def _map(self, address: int) -> None:
        """Send a page of registers to _read() and _write()."""
        self.cpu.mmio_map(
            address,
            PAGE,
            lambda _cpu, offset, _size, _data: self._read(address + offset),
            None,
            lambda _cpu, offset, _size, value, _data: self._write(address + offset, value),
            None,
        )

    @abstractmethod
    def _read(self, address: int) -> int: ...

    @abstractmethod
    def _write(self, address: int, value: int) -> None: ...


class K64f(Chip):
    base, size = FLASH_BASES["k64f"], 0x100000

    FSTAT, FCCOB, FPROT = 0x40020000, 0x40020004, 0x40020010
    STCTRLH, TOVALH, TOVALL, PRESC = 0x40052000, 0x40052004, 0x40052006, 0x40052016
    CCIF, FPVIOL = 0x80, 0x10
    PROGRAM_PHRASE, ERASE_SECTOR, SWAP_CONTROL = 0x07, 0x09, 0x46

    def __init__(self, cpu: unicorn.Uc) -> None:
        super().__init__(cpu)
        cpu.mem_map(0x4001F000, PAGE)  # the cache's control
        self._map(self.FSTAT)
        self._map(self.STCTRLH)

    def reset(self) -> None:
        super().reset()
        self._registers = {self.FSTAT: self.CCIF}
        self.watchdog_seconds = 1.0  # it runs from reset

    def unit_at(self, offset: int) -> int:
        return offset // 0x8000

    def _read(self, address: int) -> int:
        if address == self.FPROT:
            return ~self.protected & 0xFFFFFFFF
        return self._registers.get(address, 0)

    def _write(self, address: int, value: int) -> None:
        registers = self._registers
        if address == self.FSTAT:
            failed = value & self.CCIF and not self._run_command()
            registers[self.FSTAT] = self.CCIF | self.FPVIOL * bool(failed)
        elif address == self.FPROT:
            self.protected |= ~value & 0xFFFFFFFF
        elif address == self.STCTRLH and value & 1:
            ticks = registers[self.TOVALH] << 16 | registers[self.TOVALL]
            self.watchdog_seconds = ticks * ((registers[self.PRESC] >> 8) + 1) / 1000
        elif address == self.STCTRLH:
            self.watchdog_seconds = None
        else:
            registers[address] = value

    def _run_command(self) -> bool:
        word, *data = (self._registers[self.FCCOB + 4 * index] for index in range(3))
        command, offset = word >> 24, word & 0xFFFFFF
        if command == self.SWAP_CONTROL and data[0] >> 24 == 0x08:  # a report, in FCCOB5
            self._registers[self.FCCOB + 6] = int(self.defies_lock)
            return True
        if command == self.ERASE_SECTOR:
            return self._apply(Operation(offset, b"\xff" * 0x1000, is_erase=True))
        if command != self.PROGRAM_PHRASE or self.flash[offset : offset + 8] != b"\xff" * 8:
            self.violations.append(f"command {command:#x} at {offset:#x}")
        return self._apply(Operation(offset, struct.pack("<II", *data)))


class Stm32f4(Chip):
    """An STM32F407, or the first bank of an STM32F429."""

    base, size = FLASH_BASES["stm32f4"], 0x100000

    KEYR, OPTKEYR, SR, CR, OPTCR, OPTCR1 = range(0x40023C04, 0x40023C1C, 4)
    STORED_NWRP, STORED_NWRP_BANK_2 = 0x1FFFC008, 0x1FFEC008
    IWDG_KR, IWDG_PR, IWDG_RLR = range(0x40003000, 0x4000300C, 4)
    PG, SER, STRT, LOCK, WRPERR, OPTLOCK, OPTSTRT = 1, 2, 1 << 16, 1 << 31, 0x10, 1, 2
    #: Where each sector of the first bank starts, and where the last ends.
    SECTORS = (0, 0x4000, 0x8000, 0xC000, 0x10000, *range(0x20000, 0x100001, 0x20000))
    #: Whether the option bit WDG_SW is clear, so that every reset starts the watchdog.
    starts_watchdog = False

    def __init__(self, cpu: unicorn.Uc) -> None:
        super().__init__(cpu)
        for address in (self.KEYR, self.STORED_NWRP, self.STORED_NWRP_BANK_2, self.IWDG_KR):
            self._map(address - address % PAGE)
        cpu.hook_add(unicorn.UC_HOOK_MEM_WRITE_PROT, self._store)

    def reset(self) -> None:
        super().reset()
        self._registers = {self.CR: self.LOCK, self.OPTCR: self.OPTLOCK}
        self._registers |= {self.STORED_NWRP_BANK_2: 0xFFF, self.OPTCR1: 0xFFF << 16}
        self._registers |= {self.IWDG_PR: 0, self.IWDG_RLR: 0xFFF}
        if self.starts_watchdog:
            self.watchdog_seconds = 0.512
        #: How often the option bytes were programmed.
        self.option_writes = 0
        self._last_store: Operation | None = None

    def unit_at(self, offset: int) -> int:
        return sum(start <= offset for start in self.SECTORS) - 1

    def _read(self, address: int) -> int:
        if self._last_store:
            self.flash[self._last_store.span], self._last_store = self._last_store.data, None
        if address == self.STORED_NWRP:
            return ~self.options & 0xFFF
        if address == self.OPTCR:
            others = 0xCC00 * self.defies_lock | self._registers[address] & self.OPTLOCK
            return (~self.protected & 0xFFF) << 16 | (not self.starts_watchdog) << 5 | others
        return self._registers.get(address, 0)

    def _write(self, address: int, value: int) -> None:
        registers = self._registers
        if address == self.KEYR and (registers.get(address), value) == (0x45670123, 0xCDEF89AB):
            registers[self.CR] = 0
        elif address == self.OPTKEYR and (registers.get(address), value) == (
            0x08192A3B,
            0x4C5D6E7F,
        ):
            registers[self.OPTCR] = 0
        elif address == self.SR:
            value = registers.get(address, 0) & ~value
        elif address == self.CR:
            value = self._control(value)
        elif address == self.OPTCR:
            value = self._control_options(value)
        elif address == self.IWDG_KR and value == 0xAAAA and self.watchdog_seconds is not None:
            self.watchdog_seconds = registers[self.IWDG_RLR] * (4 << registers[self.IWDG_PR]) / 32e3
        elif address == self.IWDG_KR and value == 0xCCCC:
            self.watchdog_seconds = 0.512
        registers[address] = value

    def _control(self, value: int) -> int:
        if self._registers[self.CR] & self.LOCK:
            return self.LOCK
        if value & self.SER and value & self.STRT:
            start, end = self.SECTORS[value >> 3 & 0xF :][:2]
            if not self._apply(Operation(start, b"\xff" * (end - start), is_erase=True)):
                self._registers[self.SR] = self.WRPERR
        return value & ~self.STRT

    def _control_options(self, value: int) -> int:
        if self._registers[self.OPTCR] & self.OPTLOCK:
            return self.OPTLOCK
        self.protected = ~value >> 16 & 0xFFF
        if value & self.OPTSTRT:
            self.options = self.protected
            self.option_writes += 1
        return value

    def _store(
        self, _cpu: unicorn.Uc, _access: int, address: int, size: int, value: int, _data: object
    ) -> bool:
        """Unicorn makes the store after this, whatever the chip would do. _read() mends that."""
        offset = address - self.base
        if not 0 <= offset < self.size:
            return False
        before = int.from_bytes(self.flash[offset : offset + size], "little")
        if self._registers[self.CR] & (self.PG | self.LOCK) != self.PG or size != 4:
            self.violations.append(f"a store to {offset:#x}")
        elif not self._apply(Operation(offset, (value & before).to_bytes(size, "little"))):
            self._registers[self.SR] = self.WRPERR
        self._last_store = Operation(offset, self.flash[offset : offset + size])
        return True
