"""Public keys, and what one can read from a signature with them."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from ..errors import KeyFileError
from ..support.message import Message
from ..support.wording import option
from .keytype import KeyType, StatefulType
from .registry import BY_FAMILY, parse_type, types_of_key


@dataclass(frozen=True)
class PublicKey:
    """A public key in the standard's own encoding, with its type."""

    type: KeyType
    raw: bytes

    def __post_init__(self) -> None:
        if not self.type.fits(self.raw):
            raise KeyFileError(f"these {len(self.raw)} bytes are not a {self.type} public key")

    @classmethod
    def blank(cls, key_type: KeyType) -> PublicKey:
        """A key that has only its type, for work that needs no root."""
        return cls(key_type, key_type.public_key_header.ljust(key_type.public_key_size, b"\0"))

    @classmethod
    def from_raw(cls, raw: bytes, scheme: str | None = None) -> PublicKey:
        """Read a raw key. `scheme` is a family or a type, needed where the key could be several."""
        family = scheme.strip().lower().replace("^", "") if scheme else None
        if scheme and family not in BY_FAMILY:
            return cls(parse_type(scheme), raw)
        types = BY_FAMILY[family].of_key(raw) if family else types_of_key(raw)
        if not types:
            kind = family or "hash-based"
            raise KeyFileError(f"these {len(raw)} bytes are not a known {kind} public key")
        # Any bytes of the right length fit a type that has no code, so a code counts for more.
        types = [found for found in types if found.public_key_header] or types
        if len(types) > 1:
            names = ", ".join(found.name for found in types)
            raise KeyFileError(
                f"the raw key could be any of {names}; name one with {option('--scheme')}"
            )
        return cls(types[0], raw)

    @property
    def scheme(self) -> int:
        return self.type.scheme

    @property
    def parameters(self) -> bytes | None:
        return self.type.parameters

    @property
    def hash(self) -> bytes:
        """The value of an image's key hash TLV."""
        return hashlib.sha256(self.raw).digest()

    @property
    def root(self) -> bytes:
        return self.type.root(self.raw)

    @property
    def framed(self) -> bytes:
        """The key as certificates and tokens hold it."""
        return self.type.key_frame + self.raw

    def unframed(self) -> PublicKey:
        """The key within, if this one only frames another, as one-level HSS does LMS."""
        inner = self.type.simplest
        return self if inner == self.type else PublicKey(inner, self.raw[len(inner.key_frame) :])

    def completed(self, signature: bytes) -> PublicKey:
        """This key, with the lower levels that it lacks taken from one of its signatures."""
        return PublicKey(self.type.completed(self.raw, signature), self.raw)

    def leaf(self, signature: bytes) -> int | None:
        """The index of a signature over the whole key; None if stateless. Does not verify it."""
        return self.type.leaf(self.raw, signature) if isinstance(self.type, StatefulType) else None

    def steps(self, message: Message, signature: bytes, counter: bytes | None = None) -> int | None:
        """The verifier's chain steps on the bottom level; None if stateless."""
        if not isinstance(self.type, StatefulType):
            return None
        self.type.leaf(self.raw, signature)  # refuses a malformed signature
        state = self.type.hash.start(self.type.message_prefix(self.raw, signature))
        for chunk in message.chunks():
            state.update(chunk)
        state.update(counter or b"")
        return self.completed(signature).type.ots.steps(self.type.hash.finish(state))

    def upper_signatures(self, signature: bytes) -> list[bytes]:
        """The one-time signature of each level above the bottom, top first.

        Each must be the same in all the signatures under its leaf. A stateless key gives none.
        """
        if not isinstance(self.type, StatefulType):
            return []
        return self.type.upper_signatures(self.raw, signature)
