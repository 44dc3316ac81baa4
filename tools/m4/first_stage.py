"""The real first stage: built as for a board, and run from reset over a model of its chip."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm

from hbs_sign.keys import keytable
from tools.m4.boards import FLASH_BASES, KIB, Board
from tools.m4.build import blank_key, linked
from tools.m4.chips import PAGE, Chip, K64f, Operation, Stm32f4
from tools.m4.machine import FLASH, STATIC_RAM, Machine
from tools.rigs.library import LIBRARY, ROOT, Patch

SOURCE = ROOT / "bootloader" / "first-stage"
DRIVERS = ROOT / "boards" / "chips"

MODELS: dict[str, type[Chip]] = {"k64f": K64f, "stm32f4": Stm32f4}
RAM = range(0x2000_0000, 0x2000_4000)
STACK_SIZE = 4 * KIB
SYSTEM_CONTROL, VTOR = 0xE000_E000, 0xE000_ED08
TRIAL_SECONDS = 10


def build(board: Board, type_names: Sequence[str], patches: Sequence[Patch] = ()) -> Path:
    """The first stage for keys of these types. It is cached under a hash of all its inputs."""
    chip = f"{board.chip}.c"
    sources = [*sorted(SOURCE.glob("src/*.c")), SOURCE / "chips" / chip, DRIVERS / chip]
    sources += [Path("hbs/src", source.name) for source in sorted(LIBRARY.glob("src/*.[cS]"))]
    sources += [Path("hbs/runtime.c")]
    includes = [
        SOURCE / "config",
        ".",
        SOURCE / "src",
        DRIVERS / "include",
        "hbs/include",
        "hbs/src",
    ]
    flash = FLASH_BASES[board.chip]
    symbols = {"stage_flash": flash, "stage_size": board.size, "stage_ram": RAM.start}
    command = [
        *("arm-none-eabi-gcc", f"@{SOURCE / 'flags'}", *board.flags),
        *(f"-D{name}={value:#x}" for name, value in board.macros.items()),
        f"-DSTAGE_TRIAL_SECONDS={TRIAL_SECONDS}",
        *(f"-I{folder}" for folder in includes),
        *(f"-Wl,--defsym={name}={value:#x}" for name, value in symbols.items()),
        *(f"-T{SOURCE / 'link.ld'}", *map(str, sources), "-lgcc"),
    ]
    config = keytable.render_config([blank_key(name) for name in type_names])
    read = [path for folder in (LIBRARY, SOURCE, DRIVERS) for path in folder.rglob("*")]
    return linked(command, {"hbs_user_config.h": config}, read, patches)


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
        self.chip = MODELS[self.board.chip](self.cpu)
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
