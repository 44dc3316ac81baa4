"""The private key file, in which only the passphrase changes. See docs/reference/key-formats.md."""

from __future__ import annotations

import contextlib
import hmac
import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import KeyFileError, SignToolError, UsageError
from ..schemes import PublicKey, channel_leaves, parse_type
from ..support.address import KeyAddress, key_place
from ..support.document import (
    KEY_KINDS,
    MALFORMED,
    Fields,
    Format,
    Hex,
    canonical,
    kind_of,
    validated,
)
from ..support.inputs import as_text, read_limited
from ..support.ranges import Leaves
from ..support.wording import command
from .secret import Secret

FORMAT = Format(
    "private key", 1, KeyFileError, lambda: "a backup of this file alone is safe to restore"
)
EXPORT_KIND = "export"


@dataclass(frozen=True)
class Channel:
    """The part of an HSS key below one leaf of its top tree."""

    name: str
    top_leaf: int
    # The top tree's signature of the channel's public key, and that key.
    prefix: bytes


@dataclass(frozen=True)
class _StoredChannel:
    name: str
    top_leaf: int
    prefix: Hex


@dataclass(frozen=True)
class _StoredKey:
    type: str
    public_key: Hex
    release: bool
    development: bool
    compact: bool
    channel: _StoredChannel | None
    secret: Fields = field(repr=False)


@dataclass(frozen=True)
class KeyFile:
    public: PublicKey
    release: bool = False
    development: bool = False
    compact: bool = False
    channel: Channel | None = None
    secret: Secret = field(default=Secret(b""), repr=False)

    @property
    def id(self) -> str:
        """What ledgers and witnesses know the key by."""
        return self.public.hash.hex() + (f"-{self.channel.top_leaf}" if self.channel else "")

    @property
    def leaves(self) -> Leaves:
        """Every leaf that the secret can sign with."""
        if self.channel is None:
            return Leaves.span(0, self.public.type.capacity or 0)
        leaves = channel_leaves(self.public.type, self.channel.top_leaf)
        return Leaves.of([(leaves.start, leaves.stop)])

    def with_secret(self, secret: bytes, passphrase: bytes | None) -> KeyFile:
        return replace(self, secret=Secret.protect(secret, passphrase, self._context()))

    def unlock(self, passphrase: bytes | None) -> bytes:
        return self.secret.reveal(passphrase, self._context())

    def to_json(self) -> Fields:
        return {**self._public_fields(), "secret": self.secret.to_json()}

    @classmethod
    def from_json(cls, fields: Fields, name: object) -> KeyFile:
        with FORMAT.reading(name):
            stored = validated(fields, _StoredKey)
            try:
                key_type = parse_type(stored.type)
            except UsageError:
                raise KeyFileError(f"{name} has a key type that this sign-tool lacks") from None
            part = stored.channel
            key = cls(
                PublicKey(key_type, bytes(stored.public_key)),
                release=stored.release,
                development=stored.development,
                compact=stored.compact,
                channel=Channel(part.name, part.top_leaf, bytes(part.prefix)) if part else None,
                secret=Secret.from_json(stored.secret),
            )
            top_leaves = range(1 << key_type.levels[0].height if key_type.depth > 1 else 0)
            if key.channel and (key_type.family != "hss" or key.channel.top_leaf not in top_leaves):
                raise ValueError("no such channel")
            if key.secret.size != key_type.secret_size:
                raise ValueError("wrong size")
            return key

    def encode(self) -> bytes:
        return FORMAT.encode(self.to_json())

    def _public_fields(self) -> Fields:
        channel = self.channel
        return {
            "type": self.public.type.name,
            "public_key": self.public.raw.hex(),
            "release": self.release,
            "development": self.development,
            "compact": self.compact,
            "channel": channel and {**vars(channel), "prefix": channel.prefix.hex()},
        }

    def _context(self) -> bytes:
        """Authenticated with an encrypted secret, so that the marks cannot be edited away."""
        return canonical(self._public_fields()).encode()


def log_key_of(secret: bytes) -> bytes:
    """The key that seals ledger records and exports."""
    return hmac.digest(secret, b"mcuboot-hbs log key", "sha256")


def read_key(path: str | os.PathLike[str]) -> KeyFile:
    if isinstance(place := key_place(path), KeyAddress):
        raise KeyFileError(f"{place} keeps its secret and its leaves, and this needs a key file")
    path = Path(path)
    kind = kind_of(path)
    if kind == EXPORT_KIND:
        way = command("import --help", "import_key")
        raise KeyFileError(f"{path} is an export, not a key; see {way}")
    text = as_text(read_limited(path, error=KeyFileError))
    if kind != FORMAT.kind:
        raise KeyFileError(
            f"{path} is not a hash-based private key made by sign-tool, which this needs"
        )
    return KeyFile.from_json(FORMAT.decode(text, path), path)


def is_key_file(path: str | os.PathLike[str]) -> bool:
    """Whether a file is meant as one of our private keys. Reading it says what is wrong, if so."""
    return kind_of(Path(path)) in KEY_KINDS


def read_public(path: str | os.PathLike[str]) -> PublicKey:
    """Needs neither the passphrase nor the ledger."""
    return read_key(path).public


def shares_needed(path: str | os.PathLike[str]) -> int:
    """How many shares open a key file or an export; 0 for any other file."""
    with contextlib.suppress(SignToolError, OSError, *MALFORMED):
        key = None
        if kind_of(Path(path)) == EXPORT_KIND:
            with open(path, "rb") as stream:  # a move's log may follow the first line
                text = as_text(stream.read(1 << 16)).lstrip()
            key = KeyFile.from_json(json.JSONDecoder().raw_decode(text)[0]["key"], path)
        elif is_key_file(path):
            key = read_key(path)
        return key.secret.sharing.threshold if key and key.secret.sharing else 0
    return 0


def is_release(path: str | os.PathLike[str]) -> bool:
    return read_key(path).release
