"""The instructions that send a reset to the installer until it has finished, and never after.

    0x1c  ldr   r0, finished
          adds  r0, #1
          bne.w bootloader
          ldr   r0, finished      a second test, so that no one skipped instruction
          cbz   r0, 0x34          starts what lies in the update slot
          b.w   installer
    0x30  finished: erased, and in the end a zero and an endless loop

They take the entries that a Cortex-M4's vector table reserves, and that of the debug monitor.
"""

from __future__ import annotations

import struct

from .. import BAD_INPUT, Refusal

RESET_VECTOR, CODE, FINISHED = slice(0x04, 0x08), slice(0x1C, 0x2C), slice(0x30, 0x38)


def with_switch(vectors: bytes, base: int, installer: int) -> bytes:
    """`vectors` start the flash, at the address `base`. `installer` is an offset in it."""
    if len(vectors) < FINISHED.stop or any(vectors[CODE]):
        raise Refusal(
            "the new bootloader uses the reserved entries of its vector table; build it again",
            BAD_INPUT,
        )
    bootloader = int.from_bytes(vectors[RESET_VECTOR], "little") - 1 - base
    code = (0x4804, 0x3001, *_bne(bootloader - 0x24), 0x4802, 0xB128, *_b(installer - 0x2C))
    changed = bytearray(vectors)
    changed[RESET_VECTOR] = struct.pack("<I", base + CODE.start + 1)
    changed[CODE] = struct.pack("<8H", *code)
    changed[FINISHED] = b"\xff" * 8
    return bytes(changed)


def _bne(distance: int) -> tuple[int, int]:
    if not 0 <= distance < 1 << 20:
        raise Refusal("the new bootloader does not start in the first MiB of flash", BAD_INPUT)
    j1, j2 = distance >> 18 & 1, distance >> 19
    return 0xF040 | distance >> 12 & 0x3F, 0x8000 | j1 << 13 | j2 << 11 | distance >> 1 & 0x7FF


def _b(distance: int) -> tuple[int, int]:
    """Forward by less than 4 MiB, which is more flash than any of the chips has."""
    return 0xF000 | distance >> 12, 0xB800 | distance >> 1 & 0x7FF
