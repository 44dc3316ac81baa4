"""The cache: public nodes of the tree in use on each level of a key.

The public key vouches only for the top tree. A forged root for a lower one would make the leaf
above it sign twice, so every record carries an HMAC under its tree's secret seed.
"""

from __future__ import annotations

import contextlib
import hmac
import struct
import time
from collections.abc import Callable, Iterator
from typing import Protocol

from .native import Tree

CHECKPOINT_SECONDS = 5.0

_MAGIC = b"HBSCACHE\x01"  # the last byte is the version
_RECORD_HEADER = struct.Struct(">BI")  # level, size
_TAG_SIZE = 32


class Cache(Protocol):
    """Where a key's records are kept. Neither method fails: a cache only saves work."""

    def read(self) -> bytes: ...
    def write(self, data: bytes) -> None: ...


class CacheRecord:
    """One level's record. Whatever is wrong with the cache, the record just reads as empty."""

    def __init__(self, cache: Cache | None, level: int, tree: Tree, form: bytes) -> None:
        self._cache = cache
        self._level = level
        self._key = tree.secret_seed
        self._context = _MAGIC + form + tree.identity

    def load(self) -> bytes:
        record = self._read_records().get(self._level, b"")
        tag, payload = record[:_TAG_SIZE], record[_TAG_SIZE:]
        return payload if hmac.compare_digest(tag, self._tag(payload)) else b""

    def save(self, payload: bytes) -> None:
        if self._cache is None:
            return
        records = self._read_records() | {self._level: self._tag(payload) + payload}
        parts = [_MAGIC]
        for level, record in sorted(records.items()):
            parts += [_RECORD_HEADER.pack(level, len(record)), record]
        self._cache.write(b"".join(parts))

    @contextlib.contextmanager
    def checkpoints(self, payload: Callable[[], bytes]) -> Iterator[Callable[[], None]]:
        """Save on leaving, even by Ctrl-C, and every few seconds through the function yielded."""
        due = time.monotonic() + CHECKPOINT_SECONDS

        def save_if_due() -> None:
            nonlocal due
            if time.monotonic() >= due:
                self.save(payload())
                due = time.monotonic() + CHECKPOINT_SECONDS

        try:
            yield save_if_due
        finally:
            self.save(payload())

    def _tag(self, payload: bytes) -> bytes:
        return hmac.digest(self._key, self._context + payload, "sha256")

    def _read_records(self) -> dict[int, bytes]:
        data = self._cache.read() if self._cache else b""
        records: dict[int, bytes] = {}
        offset = len(_MAGIC) if data.startswith(_MAGIC) else len(data)
        while offset + _RECORD_HEADER.size <= len(data):
            level, size = _RECORD_HEADER.unpack_from(data, offset)
            offset += _RECORD_HEADER.size + size
            if offset > len(data) or level in records:
                break
            records[level] = data[offset - size : offset]
        return records
