"""Telling whether Cortex-M firmware would start where MCUboot jumps: just after the header.

That is so for an image that runs in place and for one that is loaded into RAM. The firmware is
judged as it is read, before any encryption or compression.
"""

from __future__ import annotations

import re
import struct
from typing import TYPE_CHECKING

from ..support.wording import option

if TYPE_CHECKING:
    from .options import ImageOptions

# The stack pointer, then the 15 system exceptions (Armv7-M Architecture Reference Manual, B1.5.3).
_TABLE = struct.Struct("<16I")
# NMI, the four faults, SVCall, DebugMonitor, PendSV and SysTick. Vendors use the reserved words.
_HANDLERS = (2, 3, 4, 5, 6, 11, 12, 14, 15)
_SYSTEM_REGION = 0xE000_0000
_NEAR = 1 << 24
_BLANK = re.compile(rb"[\x00\xff]*")
_LARGEST_HEADER = 0xFFFF


def find_vector_table(firmware: bytes) -> int | None:
    """The offset of the vector table, if the first thing after any blank room is clearly one."""
    blank = _BLANK.match(firmware)
    assert blank
    offset = blank.end() & ~3  # the stack pointer's low bytes may be zero
    if offset + _TABLE.size > len(firmware):
        return None
    words = _TABLE.unpack_from(firmware, offset)
    stack, reset = words[:2]
    handlers = [words[number] for number in _HANDLERS if words[number]]
    is_table = (
        stack % 4 == 0
        and stack < _SYSTEM_REGION
        and all(address % 2 and address < _SYSTEM_REGION for address in (reset, *handlers))
        # Some handlers may have been moved to RAM, but not all of them.
        and sum(abs(address - reset) < _NEAR for address in handlers) >= 2
    )
    return offset if is_table else None


def misplaced_vector_table(firmware: bytes, options: ImageOptions) -> str | None:
    """Why the image could not boot and what to change, or None if that cannot be told."""
    if options.non_bootable or not options.vector_check:
        return None
    header_size, pad_header = options.header_size, options.pad_header
    found = find_vector_table(firmware)
    if found is None or found == (0 if pad_header else header_size):
        return None
    pad, size = option("--pad-header"), option("--header-size")
    if found == 0:
        return (
            f"the image could not boot: the firmware has no room for a header; add {pad}, and "
            f"give as {size} the offset in the slot that it was linked for"
        )
    changes = [f"leave out {pad}"] if pad_header else []
    if found > _LARGEST_HEADER or any(firmware[:found]):
        changes = [f"remove the {found:#x} blank bytes before the table, and give {pad}"]
    elif found != header_size:
        changes.append(f"give {found:#x} as {size}")
    return (
        f"the image could not boot: its vector table would be at "
        f"{found + pad_header * header_size:#x}, but MCUboot jumps to {header_size:#x}; "
        + " and ".join(changes)
    )
