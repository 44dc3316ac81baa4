"""Hand-built trust lists, stores and images, which may be ones that sign-tool would refuse.

They follow docs/reference/trust-format.md, and share no code with sign-tool's encoder.
"""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from hbs_sign.schemes import PublicKey, Signature, Tuning
from hbs_sign.support.message import Message
from tools.rigs.boot import OFFSET, ROM_FIXED
from tools.rigs.signing import LEAF, Entry, image_entries, signer, tlv_area

IMAGES, BOOTLOADER, TRUST = 0xFF, 1 << 16, 1 << 17
TLV_TRUST, TLV_ROLE, PROTECTED_MAGIC = 0x48A5, 0x48A6, 0x6908
PRODUCT = b"sensor"
CONFIRMED = 0x6B1D94E2
FLOORS = 11
LONGEST_LIST, LONGEST_RECORD = 2048, 2208


@dataclass(frozen=True)
class Holder:
    """Someone with a throwaway key."""

    name: str
    type_name: str = "lms-sha256-192-h5-w2"

    @property
    def key(self) -> PublicKey:
        return signer(self.type_name, self.name).public

    def may(self, rights: int, *revoked: tuple[int, int]) -> bytes:
        """The key's entry in a list."""
        key = self.key
        sizes = (len(key.raw), len(revoked))
        fixed = struct.pack("<IHHH14s", rights, key.scheme, *sizes, key.parameters or b"")
        return fixed + key.raw + b"".join(struct.pack("<QQ", *pair) for pair in revoked)

    def sign_list(self, body: bytes, leaf: int = LEAF) -> bytes:
        data = _sign(self, body, leaf, 0).data
        return body + self.key.hash + struct.pack("<HH", self.key.scheme, len(data)) + data

    def sign_image(
        self, *protected: Entry, leaf: int = LEAF, body: bytes = b"firmware", bits: int = 0
    ) -> bytes:
        area = tlv_area(list(protected), PROTECTED_MAGIC) if protected else b""
        header = struct.pack("<IIHHII12x", 0x96F3B83D, OFFSET, 32, len(area), len(body), ROM_FIXED)
        digest = hashlib.sha256(header + body + area).digest()
        signature = _sign(self, digest, leaf, bits)
        return header + body + area + tlv_area(image_entries(digest, self.key, signature))


@cache
def _sign(holder: Holder, message: bytes, leaf: int, bits: int) -> Signature:
    key = signer(holder.type_name, holder.name)
    return key.sign(leaf if key.public.type.stateful else None, Message(message), Tuning(bits=bits))


def trust_list(serial: int, *entries: bytes, product: bytes = PRODUCT) -> bytes:
    keys = b"".join(entries)
    return struct.pack("<16s32sII", b"HBS trust list 1", product, serial, 56 + len(keys)) + keys


def carrying(*signed_lists: bytes) -> Entry:
    return TLV_TRUST, b"".join(signed_lists)


def role(right: int, product: bytes = PRODUCT) -> Entry:
    return TLV_ROLE, struct.pack("<I32s", right, product)


def record(body: bytes, sequence: int = 0, floors: Sequence[int] = (0,) * FLOORS) -> bytes:
    content = struct.pack(f"<4sI{FLOORS}Q", b"HBSr", sequence, *floors) + body
    whole = b"HBSs".ljust(32, b"\0") + hashlib.sha256(content).digest() + content
    return whole + bytes(-len(whole) % 32)


def partition(first: bytes, second: bytes = b"", bank_size: int = LONGEST_RECORD) -> bytes:
    return first.ljust(bank_size, b"\xff") + second.ljust(bank_size, b"\xff")


def hashed_size(image: bytes) -> int:
    return int(sum(struct.unpack_from("<HHI", image, 8)))


def digest_of(image: bytes) -> bytes:
    return hashlib.sha256(image[: hashed_size(image)]).digest()
