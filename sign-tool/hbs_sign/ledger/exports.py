"""The export file: a key, leaves that their ledger has given up, and after a move its log.

It is JSON Lines: a header, the log entries, then the marks that an import appends.
"""

from __future__ import annotations

import base64
import contextlib
import hashlib
import hmac
import json
import os
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Literal

from ..errors import InputError, OutputError
from ..keys.keyfile import EXPORT_KIND, KeyFile
from ..keys.keyfile import FORMAT as KEY_FORMAT
from ..support.document import MALFORMED, Fields, Format, canonical, kind_of, validated
from ..support.files import sync_file
from ..support.inputs import SMALL_FILE_LIMIT
from ..support.ranges import Leaves
from .policy import Rules
from .records import Entry

_FORMAT = Format(EXPORT_KIND, 1, InputError)
_LINE_LIMIT = SMALL_FILE_LIMIT
_PADDING = string.whitespace + "\N{BYTE ORDER MARK}\0\x1a"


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
    # Only if the key has a policy, since release 0.1.0 refuses an export that has these.
    rules: Rules | None = None

    def sealed(self, log_key: bytes) -> Export:
        body = canonical({**self._fields(), "seal": ""}).encode()
        return replace(self, seal=hmac.new(log_key, body, "sha256").hexdigest())

    def header(self) -> bytes:
        return json.dumps(_FORMAT.wrap(self._fields())).encode() + b"\n"

    def _fields(self) -> Fields:
        return {
            **{name: value for name, value in vars(self).items() if name != "rules"},
            **({"rules": self.rules.to_json()} if self.rules else {}),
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
    rules: Rules | None = None


@dataclass(frozen=True)
class Mark:
    """A line that an import appends: its claim before the commit, or its time afterwards."""

    claim: str | None = None
    imported: str | None = None
    ledger: str | None = None
    by: str | None = None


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

    def read_marks(self) -> list[Mark]:
        """The marks as they are now, since another user may be importing the same file.

        Anything else that follows the entries, such as what an editor adds, means nothing.
        """
        lines, marks = self._lines(), []
        for _ in _first(1 + self.export.entry_count, lines):
            pass
        for line in lines:
            with contextlib.suppress(*MALFORMED):
                mark = validated(json.loads(line), Mark)
                marks += [mark] if mark.claim or mark.imported else []
        return marks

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

    def marking_obstacle(self) -> str | None:
        """Why a mark cannot be appended, if it cannot."""
        try:
            os.close(os.open(self.path, os.O_WRONLY | os.O_APPEND))
        except OSError as error:
            return str(error.strerror)
        return None

    def mark(self, fields: Fields) -> None:
        """Append a line, so that this copy of the export tells that it is taken."""
        with self._changing("ab") as stream:
            stream.write(f"\n{canonical(fields)}\n".encode(self._encoding()))

    def unmark(self, claim: str) -> None:
        """If the first claim is this one, cut it off, with the claims that lost against it."""
        marks = self.read_marks()
        if not marks or marks[0].claim != claim or any(mark.imported for mark in marks):
            return
        with self._changing("r+b") as stream:
            start = stream.seek(max(os.fstat(stream.fileno()).st_size - _LINE_LIMIT, 0))
            tail, encoding = stream.read(), self._encoding()
            position = tail.find(json.dumps(claim).encode(encoding))
            position = tail.rfind("\n{".encode(encoding), 0, max(position, 0))
            if position < 0:
                raise InputError(f"cannot find the claim at the end of {self.path}")
            stream.truncate(start + position)

    @contextlib.contextmanager
    def _changing(self, mode: str) -> Iterator[IO[bytes]]:
        try:
            with open(self.path, mode) as stream:
                yield stream
                stream.flush()
                sync_file(stream.fileno())
        except OSError as error:
            raise OutputError(f"cannot mark {self.path} as imported: {error.strerror}") from None

    def _encoding(self) -> str:
        """The encoding in which the file was last saved, from ASCII past any byte-order mark."""
        with open(self.path, "rb") as stream:
            return json.detect_encoding(stream.read(8)[4:])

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
            with open(self.path, encoding=self._encoding(), errors="replace") as stream:
                while line := stream.readline(_LINE_LIMIT):
                    if line := line.strip(_PADDING):
                        yield line.encode()
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None


def _first(count: int, lines: Iterator[bytes]) -> Iterator[bytes]:
    """Like islice(), for a count of any size."""
    return (line for _, line in zip(range(count), lines, strict=False))
