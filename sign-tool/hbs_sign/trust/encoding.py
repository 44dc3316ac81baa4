"""The bytes of a list, a signed list, a role and a factory record.

docs/reference/trust-format.md describes each of them.
"""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from ..image.layout import PRODUCT_LIMIT, ROLE
from ..schemes import PublicKey
from ..schemes.registry import BY_TLV
from ..support.ranges import Leaves
from ..support.trust_label import HEADING, LABEL, product_name
from .model import LIST_LIMIT, RIGHTS, ListedKey, ListSignature, TrustList

SEAL = b"HBSs".ljust(32, b"\0")

_PARAMETERS_SIZE = 14
_KEY = struct.Struct(f"<IHHH{_PARAMETERS_SIZE}s")
_RANGE = struct.Struct("<QQ")
_SIGNER = struct.Struct("<32sHH")
#: The magic, the sequence number and the floors.
_RECORD = struct.Struct("<4sI88x")
_RECORD_UNIT = 32
_LIST_IN_RECORD = len(SEAL) + hashlib.sha256().digest_size + _RECORD.size

#: The least that one of the store's two banks must hold.
BANK_MINIMUM = _LIST_IN_RECORD + LIST_LIMIT
#: What a signed list has besides the list and the signature.
SIGNER_SIZE = _SIGNER.size
RANGE_SIZE = _RANGE.size


def product_fault(product: str) -> str | None:
    """What keeps this from being a product's name."""
    if not product or not product.isprintable() or product != product.strip():
        return "must be printable text, with no space at either end"
    if (size := len(product.encode())) > PRODUCT_LIMIT:
        return f"has {size} bytes, and the limit is {PRODUCT_LIMIT}"
    return None


def encode(product: str, serial: int, keys: Sequence[ListedKey]) -> bytes:
    entries = b"".join(map(_encode_key, keys))
    return HEADING.pack(LABEL, product.encode(), serial, HEADING.size + len(entries)) + entries


def _encode_key(key: ListedKey) -> bytes:
    public, ranges = key.public, key.revoked.to_json()
    fixed = _KEY.pack(key.rights, public.scheme, len(public.raw), len(ranges), _parameters(public))
    return fixed + public.raw + b"".join(_RANGE.pack(*pair) for pair in ranges)


def _parameters(public: PublicKey) -> bytes:
    return (public.parameters or b"").ljust(_PARAMETERS_SIZE, b"\0")


def encode_signed(listed: TrustList) -> bytes:
    signature = listed.signature
    assert signature
    signer = _SIGNER.pack(signature.key_hash, signature.scheme, len(signature.data))
    return listed.body + signer + signature.data


class _Reader:
    def __init__(self, data: bytes, name: object) -> None:
        self._data, self._name = memoryview(data), name

    def __bool__(self) -> bool:
        return bool(self._data)

    def take(self, size: int) -> bytes:
        if size > len(self._data):
            raise InputError(f"{self._name} is malformed: a trust list in it is cut short")
        taken, self._data = self._data[:size], self._data[size:]
        return bytes(taken)

    def take_list(self) -> bytes:
        heading = self.take(HEADING.size)
        label, _, _, size = HEADING.unpack(heading)
        if label != LABEL or not HEADING.size < size <= LIST_LIMIT:
            raise InputError(f"{self._name} is malformed: it has other data where a list should be")
        return heading + self.take(size - HEADING.size)


def decode(data: bytes, name: object) -> TrustList:
    """The list that `data` starts with."""
    body = _Reader(data, name).take_list()
    _, product, serial, _ = HEADING.unpack_from(body)
    keys, reader = [], _Reader(body[HEADING.size :], name)
    while reader:
        rights, scheme, size, count, parameters = _KEY.unpack(reader.take(_KEY.size))
        public = _public_key(scheme, reader.take(size), parameters, name)
        ranges = _RANGE.iter_unpack(reader.take(count * _RANGE.size))
        keys.append(ListedKey(public, rights, Leaves.of((a, b + 1) for a, b in ranges)))
    return TrustList(
        name=str(name), product=product_name(product), serial=serial, keys=tuple(keys), body=body
    )


def _public_key(scheme: int, raw: bytes, parameters: bytes, name: object) -> PublicKey:
    for key_type in BY_TLV[scheme].of_key(raw) if scheme in BY_TLV else ():
        public = PublicKey(key_type.with_parameters(parameters), raw)
        if _parameters(public) == parameters:
            return public
    raise InputError(f"{name} lists a key of an unknown type: it is damaged, or from a newer tool")


def decode_signed(data: bytes, name: object) -> list[TrustList]:
    """The signed lists that fill `data`."""
    lists, reader = [], _Reader(data, name)
    while reader:
        listed = decode(reader.take_list(), name)
        key_hash, scheme, size = _SIGNER.unpack(reader.take(_SIGNER.size))
        lists.append(replace(listed, signature=ListSignature(key_hash, scheme, reader.take(size))))
    return lists


def encode_role(right: str, product: str | None) -> bytes:
    return ROLE.pack(RIGHTS[right], (product or "").encode())


def decode_role(value: bytes, name: object) -> tuple[str, str | None]:
    """The right that an image needs, and its product if it names one."""
    if len(value) == ROLE.size:
        bit, product = ROLE.unpack(value)
        for right in RIGHTS.keys() - {"images", "trust"}:
            if RIGHTS[right] == bit:
                return right, product_name(product) or None
    raise InputError(f"{name} is malformed: its role TLV names no role")


def factory_partition(listed: TrustList, size: int) -> bytes:
    """Both banks of a new device's store. The erased part wipes out any earlier record."""
    content = _RECORD.pack(b"HBSr", 0) + listed.body
    record = SEAL + hashlib.sha256(content).digest() + content
    return (record + bytes(-len(record) % _RECORD_UNIT)).ljust(size, b"\xff")
