"""The arguments of the entries in firmware/trust.c."""

from __future__ import annotations

import struct
from collections.abc import Mapping

from tools.m4.build import FIRMWARE
from tools.m4.machine import ARGUMENTS, STATIC_RAM
from tools.rigs import boot, trust

SOURCE = FIRMWARE / "trust.c"
FLAG = "-DHBS_TRUST"
#: What a build must keep if the store is to be written.
WRITERS = ("trust_program", "trust_erase")
#: Room for a `struct device`, which starts with its permit.
DEVICE = range(STATIC_RAM.stop - 0x3000, STATIC_RAM.stop)
PROGRAMMED = DEVICE.start + len(boot.NO_PERMIT)


def candidate(symbols: Mapping[str, int], image: bytes, at: int) -> bytes:
    """A `struct hbs_candidate` for the primary slot. The hash lies at `at`, and then the image."""
    start, hashed = at + 32, trust.hashed_size(image)
    return struct.pack(
        "<12I",
        *(start, boot.DEVICE, boot.OFFSET, boot.Slot.PRIMARY, boot.SUCCESS, boot.SUCCESS, at, 0),
        *(symbols["hbs_read_memory"] | 1, start, hashed, len(image) - hashed),
    )


def boot_facts(symbols: Mapping[str, int], in_force: bytes, role: int, image: bytes) -> bytes:
    """A `struct boot` and all that it points to, to be passed as the first bytes of a call."""
    read = symbols["hbs_read_memory"] | 1
    store = trust.partition(trust.record(in_force))
    store_at = ARGUMENTS.start + 128
    digest_at = store_at + len(store)
    program, erase = (symbols.get(name, 0) | 1 for name in WRITERS)
    flash = struct.pack("<7I", read, program, erase, 0, 0, store_at, len(store) // 2)
    installed = struct.pack("<8I", role, trust.CONFIRMED, read, digest_at + 32, 0, len(image), 0, 0)
    facts = flash + installed + candidate(symbols, image, digest_at)
    return facts.ljust(128, b"\0") + store + trust.digest_of(image) + image
