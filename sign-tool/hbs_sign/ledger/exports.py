"""The export file: a key, leaves that their ledger has given up, and after a move its log.

It is JSON Lines: a header, the log entries, then the marks that an import appends.
"""

from __future__ import annotations

import base64
import hashlib
import hmac
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..errors import InputError, OutputError
from ..keys.keyfile import EXPORT_KIND, KeyFile
from ..keys.keyfile import FORMAT as KEY_FORMAT
from ..support.document import Fields, Format, canonical, kind_of, validated
from ..support.files import sync_file
from ..support.inputs import SMALL_FILE_LIMIT
from ..support.ranges import Leaves
from .records import Entry

_FORMAT = Format(EXPORT_KIND, 1, InputError)
_LINE_LIMIT = SMALL_FILE_LIMIT


@dataclass(frozen=True)
class Export:
    id: str
    kind: str
    key: KeyFile
    leaves: Leaves
    # The leaves that the log entries account for.
    used: Leaves
    entry_count: int
    entry_hash: str
    seal: str = ""

    def sealed(self, log_key: bytes) -> Export:
        body = canonical({**self._fields(), "seal": ""}).encode()
        return replace(self, seal=hmac.new(log_key, body, "sha256").hexdigest())

    def header(self) -> bytes:
        return json.dumps(_FORMAT.wrap(self._fields())).encode() + b"\n"

    def _fields(self) -> Fields:
        return {
            **vars(self),
            "key": KEY_FORMAT.wrap(self.key.to_json()),
            "leaves": self.leaves.to_json(),
            "used": self.used.to_json(),
        }


@dataclass(frozen=True)
class _StoredHeader:
    id: str
    kind: Literal["split", "move", "channel"]
    leaves: Leaves
    used: Leaves
    entry_count: int
    entry_hash: str
    seal: str


def entry_line(entry: Entry) -> bytes:
    signature = base64.b64encode(entry.signature).decode()
    return canonical({**entry.to_json(), "signature": signature}).encode() + b"\n"


def summarize(lines: Iterable[bytes]) -> tuple[int, str]:
    """The count and the hash by which a header vouches for the entries after it."""
    count, digest = 0, hashlib.sha256()
    for line in lines:
        count += 1
        digest.update(line.strip())
    return count, digest.hexdigest()


class ExportFile:
    """An export whose checksums hold. Its seal can be checked once its key is unlocked."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        lines = self._lines()
        self.export = self._parse_header(next(lines, b""))
        count = self.export.entry_count
        if summarize(_first(count, lines)) != (count, self.export.entry_hash):
            raise InputError(f"the export {path} is damaged or cut short")

    def read_marks(self) -> list[bytes]:
        """The marks as they are now, since another user may be importing the same file."""
        lines = self._lines()
        for _ in _first(1 + self.export.entry_count, lines):
            pass
        return list(_first(8, lines))

    def check_seal(self, log_key: bytes) -> None:
        if self.export.sealed(log_key) != self.export:
            raise InputError(f"the export {self.path} was altered")

    def entries(self) -> Iterator[Entry]:
        lines, digest = self._lines(), hashlib.sha256()
        next(lines, b"")
        with _FORMAT.reading(self.path):
            for line in _first(self.export.entry_count, lines):
                digest.update(line)
                fields = json.loads(line)
                yield Entry.from_json(fields, base64.b64decode(fields["signature"]))
            if digest.hexdigest() != self.export.entry_hash:
                raise ValueError("it changed while it was read")

    def mark(self, fields: Fields) -> None:
        """Append a line, so that this copy of the export tells that it is taken."""
        line = canonical(fields).encode()
        if line in self.read_marks():
            return
        try:
            with open(self.path, "ab") as stream:
                stream.write(b"\n" + line + b"\n")
                stream.flush()
                sync_file(stream.fileno())
        except OSError as error:
            raise OutputError(f"cannot mark {self.path} as imported: {error.strerror}") from None

    def _parse_header(self, line: bytes) -> Export:
        fields = _FORMAT.decode(line, self.path)
        with _FORMAT.reading(self.path):
            name = f"in {self.path}"
            key = KeyFile.from_json(KEY_FORMAT.unwrap(fields["key"], name), name)
            export = Export(**{**vars(validated(fields, _StoredHeader)), "key": key})
            if (export.leaves | export.used) - export.key.leaves or export.leaves & export.used:
                raise ValueError("impossible leaves")
            return export

    def _lines(self) -> Iterator[bytes]:
        try:
            self.path.stat()
            if kind_of(self.path) != EXPORT_KIND:
                raise InputError(f"{self.path} is not a sign-tool export")
            with open(self.path, "rb") as stream:
                while line := stream.readline(_LINE_LIMIT):
                    if line.strip():
                        yield line.strip()
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None


def _first(count: int, lines: Iterator[bytes]) -> Iterator[bytes]:
    """Like islice(), for a count of any size."""
    return (line for _, line in zip(range(count), lines, strict=False))
