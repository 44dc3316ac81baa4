"""The envelope of key files, witnesses and exports: JSON with a kind, a version and a checksum."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..errors import SignToolError

Fields = dict[str, Any]
T = TypeVar("T")

#: The documents that hold a private key.
KEY_KINDS = ("private key", "export")

_FORMAT_PREFIX = "mcuboot-hbs "
MALFORMED = (KeyError, TypeError, ValueError, RecursionError)
_SNIFF_SIZE = 512
_KIND = re.compile(rb'"format": ?"mcuboot-hbs ([a-z ]+)"')


def canonical(fields: object) -> str:
    """One line of ASCII that depends on the values alone."""
    return json.dumps(fields, sort_keys=True, separators=(",", ":"))


class Hex(bytes):
    """In the annotation of a stored field: bytes that are written in hexadecimal."""

    @classmethod
    def from_json(cls, text: Any) -> Hex:
        return cls.fromhex(text)


def validated(value: object, shape: type[T]) -> T:
    """Check parsed JSON against a dataclass or another type. Raises ValueError.

    A class that is no dataclass reads its own form, with `from_json`.
    """
    import msgspec  # only here, so that commands which read no document do not wait for it

    return msgspec.convert(value, shape, dec_hook=lambda kind, part: kind.from_json(part))


def kind_of(path: str | Path) -> str | None:
    """Which of our documents a file claims to be, from its first bytes."""
    try:
        if not Path(path).is_file():
            return None
        with open(path, "rb") as stream:
            start = stream.read(_SNIFF_SIZE)
    except OSError:
        return None
    match = _KIND.search(start.replace(b"\0", b""))  # UTF-16 too
    return match[1].decode() if match else None


@dataclass(frozen=True)
class _Envelope:
    version: int


@dataclass(frozen=True)
class Format:
    """One kind of document, and the error that its faults raise."""

    kind: str
    version: int
    error: type[SignToolError]
    #: What to do about damage. It is a function because its words depend on the caller.
    advice: Callable[[], str] | None = None

    def wrap(self, fields: Fields) -> Fields:
        document = {"format": _FORMAT_PREFIX + self.kind, "version": self.version, **fields}
        return {**document, "checksum": _checksum(document)}

    def encode(self, fields: Fields) -> bytes:
        return json.dumps(self.wrap(fields), indent=2).encode() + b"\n"

    def unwrap(self, document: Any, name: object) -> Fields:
        with self.reading(name):
            fields = dict(validated(document, Fields))
            if fields.get("format") != _FORMAT_PREFIX + self.kind:
                raise self.error(f"{name} is not a sign-tool {self.kind}")
            if validated(fields, _Envelope).version > self.version:
                raise self.error(newer_version(name, fields["version"]))
            if fields.pop("checksum") != _checksum(fields):
                raise ValueError("wrong checksum")
            return fields

    def decode(self, text: str | bytes, name: object) -> Fields:
        with self.reading(name):
            return self.unwrap(json.loads(text), name)

    def is_damaged(self, text: bytes) -> bool:
        """Whether the checksum fails. A document from a newer release passes."""
        try:
            fields = validated(json.loads(text), Fields)
            return bool(fields.pop("checksum") != _checksum(fields))
        except MALFORMED:
            return True

    @contextlib.contextmanager
    def reading(self, name: object) -> Iterator[None]:
        """Report what malformed fields raise as damage, without quoting them: some are secret."""
        try:
            yield
        except MALFORMED:
            advice = f"; {self.advice()}" if self.advice else ""
            raise self.error(f"the {self.kind} {name} is damaged{advice}") from None


def newer_version(name: object, version: int) -> str:
    return f"{name} has format version {version}, which needs a newer sign-tool"


def _checksum(fields: Fields) -> str:
    return hashlib.sha256(canonical(fields).encode()).hexdigest()
