"""Public keys, and what one can read from a signature with them."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cache

from ..errors import KeyFileError, VerificationError
from ..support.message import Message
from .keytype import (
    HSS_MAX_LEVELS,
    LMS_IDENTIFIER_SIZE,
    TLV_TYPES,
    KeyType,
    lms_codes,
    lms_type,
    standard_types,
)
from .names import parse_type


def lms_message_prefix(identifier: bytes, leaf: int, randomizer: bytes) -> bytes:
    """What LM-OTS hashes ahead of the message (RFC 8554, 4.5)."""
    return identifier + leaf.to_bytes(4, "big") + b"\x81\x81" + randomizer


def xmss_domain(n: int, number: int) -> bytes:
    """The prefix that keeps XMSS's functions apart (RFC 8391, 5.1; SP 800-208, 5.2)."""
    return number.to_bytes(4 if n == 24 else n, "big")


def xmss_message_prefix(root: bytes, leaf: int, randomizer: bytes) -> bytes:
    """What H_msg hashes ahead of the message (RFC 8391, 4.1.9)."""
    n = len(root)
    return xmss_domain(n, 2) + randomizer + root + leaf.to_bytes(n, "big")


@dataclass(frozen=True)
class PublicKey:
    """A public key in the standard's own encoding, with its type."""

    type: KeyType
    raw: bytes

    def __post_init__(self) -> None:
        if not _fits(self.type, self.raw):
            raise KeyFileError(f"these {len(self.raw)} bytes are not a {self.type} public key")

    @classmethod
    def blank(cls, key_type: KeyType) -> PublicKey:
        """A key that has only its type, for work that needs no root."""
        return cls(key_type, key_type.public_key_header.ljust(key_type.public_key_size, b"\0"))

    @classmethod
    def from_raw(cls, raw: bytes, scheme: str | None = None) -> PublicKey:
        """Read a raw key. `scheme` is a family or a type, needed where the key could be several."""
        family = scheme.strip().lower().replace("^", "") if scheme else None
        if scheme and family not in TLV_TYPES:
            return cls(parse_type(scheme), raw)
        types = [found for found in possible_types(raw) if family in (None, found.family)]
        if not types:
            kind = family or "hash-based"
            raise KeyFileError(f"these {len(raw)} bytes are not a known {kind} public key")
        # Any bytes of the right length could be SLH-DSA, so a type code counts for more.
        types = [found for found in types if found.stateful] or types
        if len(types) > 1:
            names = ", ".join(found.name for found in types)
            raise KeyFileError(f"the raw key could be any of {names}; name one with --scheme")
        return cls(types[0], raw)

    @property
    def scheme(self) -> int:
        return self.type.scheme

    @property
    def parameters(self) -> bytes | None:
        """What the raw key leaves out, as struct hbs_key holds it."""
        key_type = self.type
        if not key_type.stateful:
            return bytes([key_type.code])
        if key_type.family != "hss" or key_type.depth == 1 or not key_type.complete:
            return None
        return b"".join(bytes(lms_codes(key_type.hash, level)) for level in key_type.levels[1:])

    @property
    def hash(self) -> bytes:
        """The value of an image's key hash TLV."""
        return hashlib.sha256(self.raw).digest()

    @property
    def root(self) -> bytes:
        """The root of the top tree."""
        n = self.type.n
        return self.raw[4 : 4 + n] if self.type.family.startswith("xmss") else self.raw[-n:]

    def completed(self, signature: bytes) -> PublicKey:
        """This key, with the lower HSS levels that it lacks taken from one of its signatures."""
        if self.type.complete:
            return self
        levels = tuple(key.type.levels[0] for key, _ in self._lms_layers(signature))
        return PublicKey(lms_type("hss", self.type.hash, levels, len(levels)), self.raw)

    def leaf(self, signature: bytes) -> int | None:
        """The index of a signature over the whole key; None if stateless. Does not verify it."""
        if not self.type.stateful:
            return None
        if not self.type.is_lms:
            _check_size(self.type, len(signature))
            return _checked_leaf(self.type, signature[: self.type.index_size])
        leaf = 0
        for key, part in self._lms_layers(signature):
            leaf = leaf << key.type.height | _checked_leaf(key.type, part[:4])
        return leaf

    def steps(self, message: Message, signature: bytes, counter: bytes | None = None) -> int | None:
        """The verifier's chain steps on the bottom level; None if stateless."""
        leaf = self.leaf(signature)
        if leaf is None:
            return None
        key, n = self, self.type.n
        if key.type.is_lms:
            key, part = self._lms_layers(signature)[-1]
            identifier = key.raw[8 : 8 + LMS_IDENTIFIER_SIZE]
            prefix = lms_message_prefix(identifier, leaf % (1 << key.type.height), part[8 : 8 + n])
        else:
            prefix = xmss_message_prefix(key.root, leaf, signature[key.type.index_size :][:n])
        state = key.type.hash.start(prefix)
        for chunk in message.chunks():
            state.update(chunk)
        state.update(counter or b"")
        return key.type.ots.steps(key.type.hash.finish(state))

    def upper_signatures(self, signature: bytes) -> list[bytes]:
        """The one-time signature of each level above the bottom, top first.

        Each must be the same in all the signatures under its leaf. A stateless key gives none.
        """
        key_type = self.type
        if key_type.is_lms:
            upper = self._lms_layers(signature)[:-1]
            return [part[8:][: key.type.n + key.type.ots.signature_size] for key, part in upper]
        if not key_type.stateful:
            return []
        _check_size(key_type, len(signature))
        size = key_type.ots.signature_size
        layer_size = size + key_type.heights[0] * key_type.n
        return [signature[-up * layer_size :][:size] for up in range(1, key_type.depth)]

    def _lms_layers(self, signature: bytes) -> list[tuple[PublicKey, bytes]]:
        """The LMS key and the LMS signature of each level, top first (RFC 8554, 6.2)."""
        if self.type.complete:
            _check_size(self.type, len(signature))
        framing = 4 if self.type.family == "hss" else 0
        key, rest = PublicKey.from_raw(self.raw[framing:], "lms"), signature[framing:]
        layers = []
        for depth in range(1, self.type.depth):
            size, key_size = key.type.signature_size, len(key.raw)
            layers.append((key, rest[:size]))
            lower, rest = rest[size : size + key_size], rest[size + key_size :]
            key = self._lower_key(lower, depth)
        _check_size(key.type, len(rest))
        return [*layers, (key, rest)]

    def _lower_key(self, raw: bytes, depth: int) -> PublicKey:
        known = self.type.known_levels[depth : depth + 1]
        for found in possible_types(raw):
            if (
                found.family == "lms"
                and found.hash == self.type.hash
                and known in ((), found.levels)
            ):
                return PublicKey(found, raw)
        raise VerificationError(f"the signature holds a lower key that does not suit {self.type}")


def possible_types(raw: bytes) -> list[KeyType]:
    """Every type that a raw public key could have."""
    types = _standard_types_of(raw)
    depth = int.from_bytes(raw[:4], "big")
    if 1 <= depth <= HSS_MAX_LEVELS:
        tops = [top for top in _standard_types_of(raw[4:]) if top.is_lms]
        types += [lms_type("hss", top.hash, top.levels, depth) for top in tops]
    return types


def _standard_types_of(raw: bytes) -> list[KeyType]:
    headers = (raw[:8], raw[:4], b"")  # of LMS, XMSS and SLH-DSA
    found = [_types_by_header().get((len(raw), header), []) for header in headers]
    return [key_type for types in found for key_type in types]


@cache
def _types_by_header() -> dict[tuple[int, bytes], list[KeyType]]:
    types: dict[tuple[int, bytes], list[KeyType]] = {}
    for key_type in standard_types().values():
        types.setdefault((key_type.public_key_size, key_type.public_key_header), []).append(
            key_type
        )
    return types


def _fits(key_type: KeyType, raw: bytes) -> bool:
    return len(raw) == key_type.public_key_size and raw.startswith(key_type.public_key_header)


def _check_size(key_type: KeyType, size: int) -> None:
    if size != key_type.signature_size:
        raise VerificationError(
            f"a {key_type} signature has {key_type.signature_size} bytes, not {size}"
        )


def _checked_leaf(key_type: KeyType, index: bytes) -> int:
    leaf = int.from_bytes(index, "big")
    if leaf >> key_type.height:
        raise VerificationError(f"the signature names leaf {leaf}, which {key_type} does not have")
    return leaf
