"""Hand-built bootloader images, and the store that a first stage judges them under."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Iterable
from functools import cache

from hbs_sign.support.ranges import Leaves
from hbs_sign.trust.encoding import SEAL, encode, encode_role
from hbs_sign.trust.model import RIGHTS, ListedKey
from tools.rigs.signing import image_entries, sign, signer, tlv_area

#: Its signature is short and quick to verify, which keeps the operations of an update few.
QUICK_TYPE = "lms-sha256-192-h5-w4"
PRODUCT = "sensor"
HEADER_SIZE = 32
NON_BOOTABLE, TLV_ROLE, PROTECTED_MAGIC, FLOOR_BOOTLOADER = 0x10, 0x48A6, 0x6908, 8
PENDING_MARK = bytes.fromhex("77c295f360d2ef7f3552500f2cb67980")

#: Major, minor, revision and build number.
Version = tuple[int, int, int, int]


def as_floor(version: Version) -> int:
    return int.from_bytes(struct.pack(">BBHI", *version), "big")


def entry_of(version: Version) -> int:
    """The reset vector that bootloader() gives this version. It shows which one was started."""
    return 0x0801_0000 + 2 * (as_floor(version) % 0x7FED)


@cache
def bootloader(
    version: Version,
    *,
    type_name: str = QUICK_TYPE,
    owner: str = "owner",
    right: str | None = "bootloader",
    product: str | None = PRODUCT,
    flags: int = NON_BOOTABLE,
    size: int = 8,
    bits: int = 12,
) -> bytes:
    """An image with a body of `size` bytes, of which only the first two vectors mean anything."""
    vectors = struct.pack("<II", 0x2000_2000, entry_of(version) | 1)
    body = vectors + hashlib.shake_128(vectors).digest(size - len(vectors))
    role = tlv_area([(TLV_ROLE, encode_role(right, product))], PROTECTED_MAGIC) if right else b""
    fields = (0x96F3B83D, 0, HEADER_SIZE, len(role), len(body), flags, *version)
    hashed = struct.pack("<IIHHIIBBHI4x", *fields) + body + role
    digest = hashlib.sha256(hashed).digest()
    key, signature = sign(type_name, digest, bits=bits, owner=owner)
    return hashed + tlv_area(image_entries(digest, key, signature))


def store(
    floor: Version = (0, 0, 0, 0), *, type_name: str = QUICK_TYPE, revoked: Iterable[int] = ()
) -> bytes:
    """A record in whose list "owner" may sign bootloaders and lists, and "vendor" only images."""
    leaves = Leaves.of((leaf, leaf + 1) for leaf in revoked)
    keys = [
        ListedKey(
            signer(type_name, "owner").public, RIGHTS["bootloader"] | RIGHTS["trust"], leaves
        ),
        ListedKey(signer(type_name, "vendor").public, RIGHTS["images"], Leaves.of([])),
    ]
    floors = [as_floor(floor) * (index == FLOOR_BOOTLOADER) for index in range(11)]
    content = struct.pack("<4sI11Q", b"HBSr", 0, *floors) + encode(PRODUCT, 1, keys)
    record = SEAL + hashlib.sha256(content).digest() + content
    return record + bytes(-len(record) % 32)
