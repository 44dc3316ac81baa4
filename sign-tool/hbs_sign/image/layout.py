"""The parts of an MCUboot image, and the TLVs that carry a hash-based signature."""

from __future__ import annotations

import hashlib
import os
import struct
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, UsageError
from ..schemes import KeyType, parse_type
from ..schemes.registry import SCHEMES
from ..schemes.tuning import COUNTER_SIZE
from .firmware import IMAGE_MAGIC, read_image

TLV_KEY_HASH = 0x0001
TLV_SHA256 = 0x0010
TLV_COUNTER = 0x48A0
TLV_TRUST = 0x48A5
TLV_ROLE = 0x48A6
SIGNATURE_TLVS = {scheme.scheme: scheme.c_name() for scheme in SCHEMES}
TLV_NAMES = {TLV_COUNTER: "HBS_COUNTER", **SIGNATURE_TLVS}
PROTECTED_TLV_NAMES = {TLV_TRUST: "HBS_TRUST", TLV_ROLE: "HBS_ROLE"}
CLASSICAL_TLVS = {0x20: "rsa-2048", 0x22: "ecdsa", 0x23: "rsa-3072", 0x24: "ed25519"}
ENCRYPTION_TLVS = range(0x30, 0x35)

DIGEST_SIZE = 32
AREA_LIMIT = 0xFFFF
PRODUCT_LIMIT = 32
#: The value of TLV_ROLE: the bit of one right, and the product.
ROLE = struct.Struct(f"<I{PRODUCT_LIMIT}s")

_HEADER = struct.Struct("<IIHHIIBBHI4x")
_TLV_HEADER = struct.Struct("<HH")
_AREA_MAGIC = 0x6907
_PROTECTED_AREA_MAGIC = 0x6908
_ENCRYPTED_FLAGS = 0x04 | 0x08

TLV_HEADER_SIZE = _TLV_HEADER.size
#: What comes with a tuned signature: the key hash TLV, the counter TLV and its own TLV's header.
TLV_OVERHEAD = 3 * _TLV_HEADER.size + DIGEST_SIZE + COUNTER_SIZE
#: All of an area but the signature: those, the area's header and the image hash TLV.
AREA_OVERHEAD = TLV_OVERHEAD + 2 * _TLV_HEADER.size + DIGEST_SIZE
SIGNATURE_LIMIT = AREA_LIMIT - AREA_OVERHEAD


class Tlv(NamedTuple):
    type: int
    value: bytes


@dataclass(frozen=True)
class Image:
    """Any little-endian MCUboot image, without its padding and trailer."""

    hashed: bytes  # header, payload and protected TLVs
    tlvs: tuple[Tlv, ...]  # the unprotected ones
    version: str
    encrypted: bool  # the header's flag, which `sign --clear` sets on a plain payload too

    @property
    def tlv_area(self) -> bytes:
        entries = b"".join(_TLV_HEADER.pack(kind, len(value)) + value for kind, value in self.tlvs)
        return _TLV_HEADER.pack(_AREA_MAGIC, _TLV_HEADER.size + len(entries)) + entries

    @property
    def tlv_area_size(self) -> int:
        return _TLV_HEADER.size + sum(_TLV_HEADER.size + len(tlv.value) for tlv in self.tlvs)

    @property
    def data(self) -> bytes:
        return self.hashed + self.tlv_area

    @property
    def size(self) -> int:
        return len(self.hashed) + self.tlv_area_size

    @property
    def protected_tlvs(self) -> tuple[Tlv, ...]:
        start = len(self.hashed) - _HEADER.unpack_from(self.hashed)[3]
        if start == len(self.hashed):
            return ()
        return _parse_area(self.hashed, start, _PROTECTED_AREA_MAGIC, "the image")[0]

    def protected_value(self, kind: int) -> bytes | None:
        """The value of the first protected TLV of this type."""
        return next((tlv.value for tlv in self.protected_tlvs if tlv.type == kind), None)

    @property
    def classical(self) -> str | None:
        """The algorithm of the classical signature, if there is one."""
        return next((CLASSICAL_TLVS[kind] for kind, _ in self.tlvs if kind in CLASSICAL_TLVS), None)

    @property
    def has_hash_based_signature(self) -> bool:
        return any(kind in SIGNATURE_TLVS for kind, _ in self.tlvs)


@dataclass(frozen=True)
class SignedImage(Image):
    """An image with a hash-based signature. Nothing in it has been verified."""

    digest: bytes  # as the hash TLV states it
    key_hash: bytes
    scheme: int  # the signature's TLV type
    signature: bytes
    counter: bytes | None

    @property
    def matches_digest(self) -> bool:
        """False for a changed image, and for one whose payload is encrypted."""
        return hashlib.sha256(self.hashed).digest() == self.digest


def usable_type(name: str) -> KeyType:
    """The type of a new key, if an image can carry its signatures. One-level HSS is plain LMS."""
    key_type = parse_type(name)
    if not key_type.complete:
        raise UsageError(f"{name} leaves out the lower levels")
    if key_type.signature_size > SIGNATURE_LIMIT:
        raise UsageError(
            f"a signature of {key_type} takes {key_type.signature_size} bytes and cannot fit an "
            f"image's TLV area, which has room for {SIGNATURE_LIMIT}"
        )
    return key_type.simplest


def parse_image(data: bytes, name: object = "the image") -> Image:
    image = _parse_start(data, name)
    return replace(image, tlvs=_parse_area(data, len(image.hashed), _AREA_MAGIC, name)[0])


def parse_hashed(hashed: bytes) -> Image:
    """An image of which there is only the part that its hash covers. Nothing is copied."""
    image = _parse_start(hashed, "the image")
    if len(image.hashed) != len(hashed):
        raise InputError("the image is malformed: it goes on after its protected TLVs")
    return image


def _parse_start(data: bytes, name: object) -> Image:
    """The part that the hash covers, as an image without unprotected TLVs."""
    if len(data) < _HEADER.size or _HEADER.unpack_from(data)[0] != IMAGE_MAGIC:
        raise InputError(f"{name} is not a little-endian MCUboot image")
    _, _, header_size, protected_size, payload_size, flags, *version = _HEADER.unpack_from(data)
    end = header_size + payload_size
    if protected_size:
        if _parse_area(data, end, _PROTECTED_AREA_MAGIC, name)[1] != protected_size:
            raise InputError(f"{name} is malformed: its protected TLV area has the wrong size")
        end += protected_size
    if len(data) < end:
        raise InputError(f"{name} is truncated: it ends before its TLV area")
    return Image(data[:end], (), "{}.{}.{}+{}".format(*version), bool(flags & _ENCRYPTED_FLAGS))


def _parse_area(data: bytes, start: int, magic: int, name: object) -> tuple[tuple[Tlv, ...], int]:
    if len(data) < start + _TLV_HEADER.size:
        raise InputError(f"{name} is truncated: it ends before its TLV area")
    found, size = _TLV_HEADER.unpack_from(data, start)
    if found != magic or size < _TLV_HEADER.size:
        raise InputError(f"{name} is malformed: there is no TLV area where its header says")
    if len(data) < start + size:
        raise InputError(f"{name} is truncated: it ends inside its TLV area")
    tlvs = []
    position, end = start + _TLV_HEADER.size, start + size
    while position + _TLV_HEADER.size <= end:
        kind, length = _TLV_HEADER.unpack_from(data, position)
        position += _TLV_HEADER.size
        tlvs.append(Tlv(kind, data[position : position + length]))
        position += length
    if position != end:
        raise InputError(f"{name} is malformed: its TLVs do not fill their area exactly")
    return tuple(tlvs), size


def parse_signed(data: bytes, name: object = "the image") -> SignedImage:
    image = parse_image(data, name)
    places = [place for place, tlv in enumerate(image.tlvs) if tlv.type in SIGNATURE_TLVS]
    if not places:
        raise InputError(f"{name} has no hash-based signature")
    *before, signature = image.tlvs[: places[0] + 1]
    counter = before.pop().value if before and before[-1].type == TLV_COUNTER else None
    shapes = [(tlv.type, len(tlv.value)) for tlv in before[:1] + before[-1:]]
    if (
        len(places) > 1
        or shapes != [(TLV_SHA256, DIGEST_SIZE), (TLV_KEY_HASH, DIGEST_SIZE)]
        or (counter is not None and len(counter) != COUNTER_SIZE)
    ):
        raise InputError(f"{name} is malformed: its TLVs are not those of a hash-based signature")
    return SignedImage(
        **vars(image),
        digest=before[0].value,
        key_hash=before[-1].value,
        scheme=signature.type,
        signature=signature.value,
        counter=counter,
    )


def read_signed(path: str | os.PathLike[str]) -> SignedImage:
    """Read a binary or Intel HEX image. Raises InputError unless it has a hash-based signature."""
    return parse_signed(read_image(Path(path)), path)
