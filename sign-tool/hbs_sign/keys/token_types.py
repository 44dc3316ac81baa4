"""Our key types in the terms of PKCS#11 3.2. Numbers there are the platform's unsigned longs."""

from __future__ import annotations

import struct
from dataclasses import dataclass

from ..errors import KeyFileError, UsageError
from ..schemes import KeyType, PublicKey, parse_type
from ..schemes.lms import LmsType
from .pubkey import decode_public

PARAMETER_SET, HSS_LEVELS, HSS_LMS_TYPES, HSS_LMOTS_TYPES = 0x61D, 0x617, 0x61A, 0x61B
_MAX_LEVELS = 8


@dataclass(frozen=True)
class Family:
    """A scheme's CKK_ constant, and the CKM_ constants that make its keys and sign."""

    key_type: int
    generate: int
    sign: int


FAMILIES = {
    "hss": Family(0x46, 0x4032, 0x4033),
    "xmss": Family(0x47, 0x4034, 0x4036),
    "xmssmt": Family(0x48, 0x4035, 0x4037),
    "slh-dsa": Family(0x4B, 0x2D, 0x2E),
}
# In the order of the CKP_SLH_DSA_ constants, from 1.
_SLH_DSA_SETS = [
    f"slh-dsa-{hash_name}-{bits}{speed}"
    for bits in (128, 192, 256)
    for speed in "sf"
    for hash_name in ("sha2", "shake")
]


def family_of(key_type: KeyType) -> Family:
    """A token holds LMS as HSS with one level."""
    return FAMILIES["hss" if isinstance(key_type, LmsType) else key_type.family]


def pack(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers)}L", *numbers)


def unpack(data: bytes) -> list[int]:
    size = struct.calcsize("L")
    return [] if len(data) % size else list(struct.unpack(f"{len(data) // size}L", data))


def type_attributes(key_type: KeyType) -> tuple[dict[int, object], dict[int, object]]:
    """What the public and the private template say of a new key's type."""
    if not isinstance(key_type, LmsType):
        return {PARAMETER_SET: pack(_parameter_set(key_type))}, {}
    trees, one_time = _level_codes(key_type)
    return {}, {
        HSS_LEVELS: pack(key_type.depth),
        HSS_LMS_TYPES: pack(*trees),
        HSS_LMOTS_TYPES: pack(*one_time),
    }


def type_parameter(key_type: KeyType) -> bytes:
    """The same as a parameter of the mechanism, as softhsmv3 wants it for HSS and XMSS."""
    if not isinstance(key_type, LmsType):
        return pack(_parameter_set(key_type))
    trees, one_time = _level_codes(key_type)
    unused = [0] * (_MAX_LEVELS - key_type.depth)
    return pack(key_type.depth, *trees, *unused, *one_time, *unused)


def public_key_of(kind: bytes, value: bytes, parameter_set: bytes, name: object) -> PublicKey:
    """The key of an object with this CKA_KEY_TYPE, CKA_VALUE and CKA_PARAMETER_SET."""
    scheme = next((name for name, each in FAMILIES.items() if pack(each.key_type) == kind), None)
    if scheme == "slh-dsa":
        sets = {pack(number): name for number, name in enumerate(_SLH_DSA_SETS, 1)}
        scheme = sets.get(parameter_set)
    key = scheme and decode_public(value, name, scheme)
    if not key:
        raise KeyFileError(f"{name} is no HSS, XMSS or SLH-DSA key that sign-tool knows")
    return key.unframed()


def with_levels(key: PublicKey, trees: bytes, one_time: bytes) -> PublicKey:
    """An HSS key with the lower levels from CKA_HSS_LMS_TYPES and CKA_HSS_LMOTS_TYPES."""
    pairs = list(zip(unpack(trees), unpack(one_time), strict=False))[1:]
    codes = bytes(code if code < 256 else 0 for pair in pairs for code in pair)
    return PublicKey(key.type.with_parameters(codes), key.raw)


def with_named_type(key: PublicKey, name: str) -> PublicKey:
    """An HSS key with the lower levels of the type with this name, if that is one and fits."""
    try:
        named = PublicKey(parse_type(name), key.raw)
    except (UsageError, KeyFileError):
        return key
    return named if named.type.complete else key


def _parameter_set(key_type: KeyType) -> int:
    if key_type.stateful:
        return int.from_bytes(key_type.public_key_header, "big")
    if key_type.name not in _SLH_DSA_SETS:
        raise UsageError(f"PKCS#11 has no number for {key_type}")
    return _SLH_DSA_SETS.index(key_type.name) + 1


def _level_codes(key_type: LmsType) -> tuple[list[int], list[int]]:
    codes = [LmsType.of(key_type.hash, (level,), 1).codes for level in key_type.levels]
    return [tree for tree, _ in codes], [one_time for _, one_time in codes]
