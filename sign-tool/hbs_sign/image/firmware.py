"""Reading the files that are to be signed, and telling what else a file might be."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..support.inputs import KIB, MIB, as_text, open_input, read_limited, too_large
from ..support.key_material import holds_private_key
from .ihex import TRAILER_FIELDS, read_hex

SIZE_LIMIT = 64 * MIB
IMAGE_MAGIC = 0x96F3B83D

# The largest firmware with a header and two TLV areas, each of up to 64 KiB, and to spare.
_IMAGE_LIMIT = SIZE_LIMIT + MIB

_IMAGE_STARTS = (IMAGE_MAGIC.to_bytes(4, "little"), IMAGE_MAGIC.to_bytes(4, "big"))
_CONVERT = "sign the .bin or .hex file made from it"


@dataclass(frozen=True)
class Firmware:
    data: bytes
    address: int | None  # only Intel HEX tells


def is_hex(path: Path) -> bool:
    return path.suffix.lower() == ".hex"


def read_file(path: Path, room: int | None = None) -> Firmware:
    """The content of a binary or Intel HEX file, as the name's extension says."""
    if is_hex(path):
        address, data = read_hex(path, SIZE_LIMIT, room)
        return Firmware(data, address)
    data = read_limited(path, SIZE_LIMIT)
    if not data:
        raise InputError(f"{path} is empty")
    return Firmware(data, None)


def read_image(path: Path) -> bytes:
    """A signed image. If it is padded beyond the size limit, the excess padding is left out."""
    if is_hex(path):
        return read_hex(path, _IMAGE_LIMIT, padded=True)[1]
    with open_input(path, None) as stream:
        size = os.fstat(stream.fileno()).st_size
        if size > SIZE_LIMIT and not stream.peek(4).startswith(_IMAGE_STARTS):
            raise InputError(too_large(path, SIZE_LIMIT))
        if size > _IMAGE_LIMIT:
            start = stream.read(_IMAGE_LIMIT - TRAILER_FIELDS)
            stream.seek(-TRAILER_FIELDS, os.SEEK_END)
            return start + stream.read(TRAILER_FIELDS)
        data = stream.read(size or _IMAGE_LIMIT + 1)  # a pipe has no size
    if len(data) > _IMAGE_LIMIT and not data.startswith(_IMAGE_STARTS):
        raise InputError(too_large(path, SIZE_LIMIT))
    if not data:
        raise InputError(f"{path} is empty")
    return data


def read_firmware(path: Path, slot_size: int, *, bootable: bool = True) -> Firmware:
    """Read an input to `sign`. What is not to be booted may be in any format."""
    firmware = read_file(path, slot_size)
    if holds_private_key(firmware.data):
        raise InputError(f"{path} holds a private key, not firmware")
    if bootable and (mistake := _mistake(firmware.data[:KIB])):
        raise InputError(f"{path} {mistake}")
    if slot_size and len(firmware.data) > slot_size:
        raise InputError(f"the data in {path} do not fit the slot ({slot_size} bytes)")
    return firmware


def _mistake(start: bytes) -> str | None:
    text = as_text(start).lstrip()
    if start.startswith(_IMAGE_STARTS):
        return "is already signed: it starts with an MCUboot header; sign the unsigned firmware"
    if start.startswith(b"\x7fELF"):
        return f"is an ELF file; {_CONVERT}"
    if start.startswith(b"UF2\nWQ]\x9e"):
        return f"is a UF2 file; {_CONVERT}"
    if re.match(r"S[0-3][0-9A-Fa-f]{8,}\s", text):
        return f"is an S-record file; {_CONVERT}"
    if re.match(r":[0-9A-Fa-f]{10,}\s", text):
        return "holds Intel HEX, but only a file whose name ends in .hex is read as that"
    return None
