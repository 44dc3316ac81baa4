"""The real installer over a model of its chip. Stock MCUboot is only described here, not run."""

from __future__ import annotations

import enum
import hashlib
import struct
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm

from hbs_sign.keys import keytable
from tools.m4.chips import PAGE, K64f, Stm32f4
from tools.m4.machine import CORTEX_M4, FLASH, STATIC_RAM, Machine
from tools.rigs.bootloaders import PENDING_MARK, QUICK_TYPE
from tools.rigs.library import ROOT
from tools.rigs.signing import signer

sys.path.append(str(ROOT / "sign-tool" / "west"))

from hbs_west.installer.chips import Chip
from hbs_west.installer.code import compile_installer
from hbs_west.installer.plan import HEADER_SIZE, Migration
from hbs_west.installer.switch import CODE, FINISHED

RAM = range(0x2000_0000, 0x2002_0000)
SYSTEM_CONTROL, SYSMPU = 0xE000_E000, 0x4000_D000
IMAGE_MAGIC = struct.pack("<I", 0x96F3B83D)
OLD_APPLICATION = IMAGE_MAGIC + hashlib.shake_128(b"old application").digest(204)
#: enum hbs_doubt
DOUBTS = "none payload layout occupied protected lock bootloader application product flash"

_FOLDER = tempfile.TemporaryDirectory()


class Outcome(enum.Enum):
    OLD = "the old application runs"
    NEW = "the new bootloader starts, and the flash is as after an undisturbed run"
    WAITING = "the installer keeps trying"
    BRICKED = "nothing starts"


@cache
def build(chip: Chip, has_list: bool, hook: Path | None = None) -> Path:
    """For the key "vendor" of QUICK_TYPE. The code lies beside the result, as a .code file."""
    folder, keys = Path(tempfile.mkdtemp(dir=_FOLDER.name)), [signer(QUICK_TYPE).public]
    (folder / "hbs_user_config.h").write_text(keytable.render_config(keys))
    (folder / "hbs_keys.c").write_text(keytable.render_table(keys))
    elf = folder / "installer.elf"
    compile_installer(elf, chip, folder, has_list=has_list, hooks=[hook] if hook else [])
    return elf


@cache
def follow_reset(
    vectors: bytes, base: int, skip: int | None = None, r0: int = 0, flags: int = 0
) -> int | None:
    """The first address beyond `vectors` that a reset leads to, passing over the one at `skip`."""
    cpu = unicorn.Uc(CORTEX_M4.architecture, CORTEX_M4.mode)
    cpu.ctl_set_cpu_model(CORTEX_M4.model)
    cpu.mem_map(base, 4 << 20)
    cpu.mem_write(base, vectors)
    cpu.reg_write(arm.UC_ARM_REG_R0, r0)
    cpu.reg_write(arm.UC_ARM_REG_APSR, flags)
    address = int.from_bytes(vectors[4:8], "little") - 1
    for _ in range(16):
        if address % 2 or not 0 <= address - base < 4 << 20:
            return None
        if address >= base + len(vectors):
            return address
        if address - base == skip:
            address += 4 if vectors[address - base + 1] >= 0xE8 else 2
            continue
        try:
            cpu.emu_start(address | 1, 0xFFFF_FFFE, count=1)
        except unicorn.UcError:
            return None
        address = int(cpu.reg_read(arm.UC_ARM_REG_PC))
    return None


class Device(Machine):
    """A device whose stock MCUboot has just put the installer into the first slot."""

    def __init__(self, migration: Migration, elf: Path) -> None:
        self.migration = migration
        self.body = migration.body(elf.with_suffix(".code").read_bytes())
        self.doubts: list[str] = []
        #: The flash after an undisturbed run, once a caller has checked it.
        self.installed: bytes | None = None
        #: States from which the installer has been seen to reach that.
        self._finishes: set[bytes] = set()
        self._states: list[bytes] = []
        super().__init__(elf)
        for name, hook in (
            ("hbs_installer_report", self._report),
            ("hbs_chip_program", self._note),
        ):
            self.cpu.hook_add(unicorn.UC_HOOK_CODE, hook, None, *[self.symbols[name]] * 2)
        self.take_installer()

    def _load(self, elf: ELFFile) -> None:
        for region in (FLASH, STATIC_RAM):
            self.cpu.mem_unmap(region.start, len(region))
        self.chip = (Stm32f4 if self.migration.new.chip.base else K64f)(self.cpu)
        self.flash = self.chip.flash
        self.cpu.mem_map(RAM.start, len(RAM))
        for page in (SYSTEM_CONTROL, SYSMPU):
            self.cpu.mem_map(page, PAGE)
        super()._load(elf)
        code = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
        self.cpu.mem_protect(self.chip.base, self.chip.size, code)

    def write(self, offset: int, data: bytes) -> None:
        self.flash[offset : offset + len(data)] = data

    def holds(self, offset: int, data: bytes) -> bool:
        return self.flash[offset : offset + len(data)] == data

    def take_installer(self, *, confirmed: bool = False) -> None:
        old = self.migration.old
        first, second = old.partitions["slot0"], old.partitions["slot1"]
        self.flash[:] = b"\xff" * len(self.flash)
        self.write(0, self.migration.old_code)
        self.write(first.start, IMAGE_MAGIC.ljust(HEADER_SIZE, b"\0") + self.body)
        for span in old.data.values():
            self.write(span.start, hashlib.shake_128(b"data").digest(len(span)))
        if old.mode != "overwrite":
            self.write(second.start, OLD_APPLICATION)
            self.write(first.stop - 32, b"\x01")
            self.write(first.stop - 24, b"\x01" * confirmed)
            self.write(first.stop - 16, PENDING_MARK)

    def start(self, offset: int | None = None) -> bool:
        """Run the installer until it resets the chip. False if it came to a known state first."""
        if offset is None:
            offset = self.migration.old.partitions["slot0"].start + HEADER_SIZE
            offset = int.from_bytes(self.flash[offset + 4 : offset + 8], "little") - 1
            offset -= self.chip.base
        self.chip.reset()
        self.cpu.emu_start(self.chip.base + offset + 1, self.functions["installer_reset"].start)
        if self.chip.violations:
            raise AssertionError(f"the installer misused its flash: {self.chip.violations}")
        return not (self._states and self._states[-1] in self._finishes)

    def restart(self) -> Outcome:
        """Reset for as long as the installer does."""
        self._states = []
        for _ in range(3):
            if (outcome := self._boot()) is not Outcome.WAITING:
                break
        if outcome is Outcome.NEW:
            self._finishes.update(self._states)
        self._states = []
        return outcome

    def _boot(self) -> Outcome:
        base, old = self.chip.base, self.migration.old
        if self.holds(0, self.migration.old_code):
            first, second = old.partitions["slot0"], old.partitions["slot1"]
            if old.mode != "overwrite" and self.holds(first.stop - 24, b"\xff"):
                return Outcome.OLD if self.holds(second.start, OLD_APPLICATION) else Outcome.BRICKED
            is_pending = self.holds(second.stop - 16, PENDING_MARK)
            if is_pending and self.holds(old.update_offset, OLD_APPLICATION):
                return Outcome.OLD
            return Outcome.WAITING if self.start() else Outcome.NEW

        entry = follow_reset(self.flash[: FINISHED.stop], base)
        if entry is None or self.holds(CODE.start, b"\xff"):
            return Outcome.BRICKED
        if entry + 1 == int.from_bytes(self.migration.loaders[0][4:8], "little"):
            is_whole = self.installed and _unmarked(self.flash[:]) == _unmarked(self.installed)
            return Outcome.NEW if is_whole else Outcome.BRICKED
        if not self.holds(entry - base - 16, self.body):
            return Outcome.BRICKED
        return Outcome.WAITING if self.start(entry - base) else Outcome.NEW

    def _report(self, cpu: unicorn.Uc, *_: object) -> None:
        self.doubts.append(DOUBTS.split()[cpu.reg_read(arm.UC_ARM_REG_R0)])

    def _note(self, cpu: unicorn.Uc, *_: object) -> None:
        """After an erase most runs are in the very same state, and one of them speaks for all."""
        if self.installed and self.chip.journal and self.chip.journal[-1].is_erase:
            registers: Sequence[int] = [
                *range(arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R12 + 1),
                *(arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR),
            ]
            state = hashlib.sha1(self.flash, usedforsecurity=False)
            state.update(cpu.mem_read(RAM.start, len(RAM)))
            state.update(repr([cpu.reg_read(register) for register in registers]).encode())
            self._states.append(state.digest())
            if self._states[-1] in self._finishes:
                cpu.emu_stop()


def _unmarked(flash: bytes) -> bytes:
    """Once the switch leads on, it does not matter how far the programming of its mark got."""
    return flash[: FINISHED.start] + flash[FINISHED.stop :]
