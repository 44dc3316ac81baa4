"""The structures of <hbs/boot.h>, and signed images as a loader presents them."""

from __future__ import annotations

import enum
import hashlib
import struct
from dataclasses import dataclass, replace

from hbs_sign.schemes import PublicKey
from tools.rigs.signing import image_entries, sign, tlv_area

ENCRYPTED_AES128, ENCRYPTED_AES256, RAM_LOAD, ROM_FIXED = 0x04, 0x08, 0x20, 0x100
DEVICE, OFFSET = 1, 0x20000
#: MCUboot's FIH_SUCCESS and FIH_FAILURE under its hardening.
SUCCESS, FAILURE = 0x1AAAAAAA, 0x15555555
NO_PERMIT = bytes(44)


class Slot(enum.IntEnum):
    STAGING = 0x1E
    PRIMARY = 0x2D
    IN_PLACE = 0x4B
    RAM = 0x87


@dataclass(frozen=True)
class Location:
    header: bytes
    device: int = DEVICE
    offset: int = OFFSET


@dataclass(frozen=True)
class Candidate:
    location: Location
    slot_kind: int
    digest: bytes
    tlvs: bytes
    hashed_header: bytes | None
    loader_result: int = SUCCESS
    loader_success: int = SUCCESS

    def at(self, offset: int) -> Candidate:
        return replace(self, location=replace(self.location, offset=offset))

    def seen_with(self, header: bytes) -> Candidate:
        """The same image, of which the loader holds another header."""
        return replace(self, location=replace(self.location, header=header))


def header(load_address: int = OFFSET, flags: int = ROM_FIXED) -> bytes:
    """The header of version 1.2.3+4, with no body."""
    return struct.pack("<IIHHIIBBHII", 0x96F3B83D, load_address, 32, 0, 0, flags, 1, 2, 3, 4, 0)


def flipped(data: bytes, bit: int) -> bytes:
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


def signed_candidate(
    type_name: str, slot_kind: int, signed_header: bytes, *, bits: int = 0
) -> tuple[PublicKey, Candidate]:
    digest = hashlib.sha256(signed_header).digest()
    key, signature = sign(type_name, digest, bits=bits)
    tlvs = tlv_area(image_entries(digest, key, signature))
    return key, Candidate(Location(signed_header), slot_kind, digest, tlvs, signed_header)
