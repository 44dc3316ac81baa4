"""Throwaway keys, signatures and hand-built MCUboot images, as input for the verifier."""

from __future__ import annotations

import hashlib
import struct
from functools import cache

from hbs_sign.schemes import PrivateKey, PublicKey, Signature, Tuning, parse_type
from hbs_sign.support.message import Message
from tools.rigs.signers import draft_sample, new_signer

TLV_KEY_HASH, TLV_SHA256, TLV_COUNTER = 0x01, 0x10, 0x48A0
LEAF = 21

Entry = tuple[int, bytes]


@cache
def signer(type_name: str, owner: str = "vendor") -> PrivateKey:
    """The same key for the same arguments. Its seed is public, so it protects nothing."""
    return new_signer(type_name, label=owner)


@cache
def sign(
    type_name: str, message: bytes, *, bits: int = 0, owner: str = "vendor"
) -> tuple[PublicKey, Signature]:
    if parse_type(type_name).draft:
        return draft_sample(type_name, message, owner)
    key = signer(type_name, owner)
    index = LEAF if key.public.type.stateful else None
    return key.public, key.sign(index, Message(message), Tuning(bits=bits))


def image_entries(digest: bytes, key: PublicKey, signature: Signature) -> list[Entry]:
    counter = [(TLV_COUNTER, signature.counter)] if signature.counter else []
    return [(TLV_SHA256, digest), (TLV_KEY_HASH, key.hash), *counter, (key.scheme, signature.data)]


def tlv_area(entries: list[Entry], magic: int = 0x6907) -> bytes:
    body = b"".join(struct.pack("<HH", kind, len(value)) + value for kind, value in entries)
    return struct.pack("<HH", magic, 4 + len(body)) + body


def signed_image(
    type_name: str, body: bytes, *, bits: int = 0, protected: bytes = b""
) -> tuple[PublicKey, bytes]:
    header = struct.pack("<IIHHI", 0x96F3B83D, 0, 32, len(protected), len(body)).ljust(32, b"\0")
    hashed = header + body + protected
    digest = hashlib.sha256(hashed).digest()
    key, signature = sign(type_name, digest, bits=bits)
    return key, hashed + tlv_area(image_entries(digest, key, signature))
