"""The real first stage: built as for a board, and run from reset over a model of its chip."""

from __future__ import annotations

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm

from hbs_sign.keys import keytable
from tools.m4.build import OUTPUT, blank_key
from tools.m4.chips import PAGE, Chip, K64f, Operation, Stm32f4
from tools.m4.machine import FLASH, STATIC_RAM, Machine
from tools.rigs.library import LIBRARY, ROOT, Patch, patched_copy

SOURCE = ROOT / "bootloader" / "first-stage"
DRIVERS = ROOT / "boards" / "chips"

KIB = 1024
RAM = range(0x2000_0000, 0x2000_4000)
STACK_SIZE = 4 * KIB
SYSTEM_CONTROL, VTOR = 0xE000_E000, 0xE000_ED08
TRIAL_SECONDS = 10


@dataclass(frozen=True)
class Board:
    """What first_stage.cmake takes from the devicetree. A Twister case compares the two."""

    name: str
    chip: type[Chip]
    size: int
    store: int
    store_size: int
    installed: int
    backup: int
    update: int
    trailer: int
    sector_size: int
    room: int = 80 * KIB
    flags: tuple[str, ...] = ()

    @property
    def macros(self) -> dict[str, int]:
        names = ("size", "store", "store_size", "installed", "backup", "room", "update", "trailer")
        values = {name: getattr(self, name) for name in (*names, "sector_size")}
        values |= {"flash": self.chip.base, "locked_end": 128 * KIB}
        return {f"STAGE_{name.upper()}": value for name, value in values.items()}


_K64F = (32 * KIB, 0x1C000, 16 * KIB, 0x8000, 0x95000, 0x80000, 0xDF000, 4 * KIB)
_STM32F4 = (16 * KIB, 0x4000, 32 * KIB, 0xC000)
FRDM_K64F = Board(
    "frdm_k64f", K64f, *_K64F, flags=("-DSTAGE_K64F_FSEC=0xfe", "-DSTAGE_K64F_FOPT=0xf9")
)
STM32F4_DISCO = Board("stm32f4_disco", Stm32f4, *_STM32F4, 0xE0000, 0x80000, 0xC0000, 128 * KIB)
NUCLEO_F429ZI = Board(
    "nucleo_f429zi",
    Stm32f4,
    *_STM32F4,
    *(0xA0000, 0x60000, 0x80000, 128 * KIB),
    flags=("-DHBS_STM32F42X",),
)
BOARDS = (FRDM_K64F, STM32F4_DISCO, NUCLEO_F429ZI)


def build(board: Board, type_names: Sequence[str], patches: Sequence[Patch] = ()) -> Path:
    """The first stage for keys of these types. It is cached under a hash of all its inputs."""
    chip = f"{board.chip.__name__.lower()}.c"
    sources = [*sorted(SOURCE.glob("src/*.c")), SOURCE / "chips" / chip, DRIVERS / chip]
    sources += [Path("hbs/src", source.name) for source in sorted(LIBRARY.glob("src/*.[cS]"))]
    includes = [
        SOURCE / "config",
        ".",
        SOURCE / "src",
        DRIVERS / "include",
        "hbs/include",
        "hbs/src",
    ]
    symbols = {"stage_flash": board.chip.base, "stage_size": board.size, "stage_ram": RAM.start}
    command = [
        *("arm-none-eabi-gcc", f"@{SOURCE / 'flags'}", *board.flags),
        *(f"-D{name}={value:#x}" for name, value in board.macros.items()),
        f"-DSTAGE_TRIAL_SECONDS={TRIAL_SECONDS}",
        *(f"-I{folder}" for folder in includes),
        *(f"-Wl,--defsym={name}={value:#x}" for name, value in symbols.items()),
        *(f"-T{SOURCE / 'link.ld'}", *map(str, sources), "-lgcc"),
    ]
    config = keytable.render_config([blank_key(name) for name in type_names])

    stamp = hashlib.sha256(repr((command, config, list(patches))).encode())
    for folder in (LIBRARY, SOURCE, DRIVERS):
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            stamp.update(path.read_bytes())
    elf = OUTPUT / "cache" / f"{stamp.hexdigest()[:24]}.elf"
    if not elf.exists():
        elf.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=elf.parent) as scratch:
            patched_copy(Path(scratch, "hbs"), patches)
            Path(scratch, "hbs_user_config.h").write_text(config)
            subprocess.run([*command, "-o", "out.elf"], cwd=scratch, check=True)
            os.replace(Path(scratch, "out.elf"), elf)
    return elf


def binary(elf: Path) -> bytes:
    """What is programmed at the start of the flash."""
    with elf.open("rb") as file:
        sections = [ELFFile(file).get_section_by_name(name) for name in (".text", ".data")]
        return b"".join(section.data() for section in sections if section)


@dataclass(frozen=True)
class Boot:
    """How a run from reset ended."""

    #: The address outside the first stage that it jumped to, or None if it stopped.
    entry: int | None
    watchdog_seconds: float | None
    operations: list[Operation]


class Device(Machine):
    """Only the first stage can execute, so a run ends at the first instruction of MCUboot."""

    def __init__(self, board: Board, elf: Path) -> None:
        self.board = board
        self.code = binary(elf)
        super().__init__(elf)
        self.program({})

    def _load(self, elf: ELFFile) -> None:
        """Put the chip's memory in place of the bare machine's."""
        for region in (FLASH, STATIC_RAM):
            self.cpu.mem_unmap(region.start, len(region))
        self.chip = self.board.chip(self.cpu)
        self.flash = self.chip.flash
        self.cpu.mem_map(RAM.start, len(RAM))
        self.cpu.mem_map(SYSTEM_CONTROL, PAGE)
        super()._load(elf)
        code = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
        self.cpu.mem_protect(self.chip.base, self.board.size, code)

    def program(self, segments: Mapping[int, bytes]) -> None:
        """Do as a debug probe does: erase the chip, and write the first stage and these."""
        self.chip.options = 0
        self.flash[:] = self.code.ljust(len(self.flash), b"\xff")
        for offset, data in segments.items():
            self.write(offset, data)

    def write(self, offset: int, data: bytes) -> None:
        self.flash[offset : offset + len(data)] = data

    def holds(self, offset: int, data: bytes) -> bool:
        return self.flash[offset : offset + len(data)] == data

    def word(self, address: int) -> int:
        return int.from_bytes(self.cpu.mem_read(address, 4), "little")

    def reset(self) -> int:
        """Returns the address of the first instruction."""
        self.chip.reset()
        self.cpu.reg_write(arm.UC_ARM_REG_SP, self.word(self.chip.base))
        return self.word(self.chip.base + 4) & ~1

    def run(self, start: int, count: int = 0) -> int | None:
        """Returns the address outside the first stage that it jumped to, if it did."""
        try:
            self.cpu.emu_start(start | 1, 0xFFFF_FFFE, count=count)
        except unicorn.UcError as error:
            if error.errno not in (unicorn.UC_ERR_FETCH_PROT, unicorn.UC_ERR_FETCH_UNMAPPED):
                raise
            return int(self.cpu.reg_read(arm.UC_ARM_REG_PC))
        return None

    def boot(self) -> Boot:
        entry = self.run(self.reset())
        if self.chip.violations:
            raise AssertionError(f"the first stage misused its flash: {self.chip.violations}")
        return Boot(entry, self.chip.watchdog_seconds, self.chip.journal)

    def stack_used(self) -> int:
        """The first stage clears its stack at reset."""
        return len(self.cpu.mem_read(RAM.start, STACK_SIZE).lstrip(b"\0"))
