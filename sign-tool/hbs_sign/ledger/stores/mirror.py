"""A log's mirror: a folder with one file for each record, written once. Nothing can sign from it.

A ledger that was recovered or moved starts another chain of records, and the folder keeps them all.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError, StateError
from ...support.document import MALFORMED, canonical, validated
from ...support.files import write_atomically
from ...support.inputs import read_limited
from ..records import Record
from .store import Access, Store
from .table import ForeignLedgerError, Table, schema

_NAME = re.compile(r"\d{8,}-[0-9a-f]{16}\.json")


def record_path(folder: Path, key_id: str, record: Record) -> Path:
    return folder / key_id / _name(record.number, record.hash)


def write_record(folder: Path, key_id: str, record: Record) -> bool:
    """Returns whether the folder lacked it."""
    path = record_path(folder, key_id, record)
    if os.path.exists(path):
        return False
    signature = base64.b64encode(record.entry.signature).decode()
    fields = {"body": record.body, "signature": signature, "hash": record.hash, "seal": record.seal}
    write_atomically(path, canonical(fields).encode() + b"\n")
    return True


def is_mirror(folder: str | os.PathLike[str]) -> bool:
    return os.path.isdir(folder) and any(Path(folder).glob(f"{'[0-9a-f]' * 64}*/*.json"))


def open_mirror(folder: Path, key_hash: str) -> list[Store]:
    """Each chain of a key and of its channels, the one with the newest record last."""
    chains = [
        (place.name, chain)
        for place in sorted(folder.glob(f"{key_hash}*"))
        if place.is_dir()
        for chain in _chains(place)
    ]
    if not chains:
        raise ForeignLedgerError(f"the mirror {folder} holds only the logs of other keys")
    chains.sort(key=lambda each: (each[1][-1].entry.time, each[1][-1].number))
    several = len(chains) > 1
    return [
        _Chain(key_id, records, f"{folder}#{records[-1].hash[:8]}" if several else str(folder))
        for key_id, records in chains
    ]


def _chains(place: Path) -> Iterator[list[Record]]:
    """A file that is damaged or gone leaves a chain that lacks its start, which an audit finds."""
    names = sorted(name for name in os.listdir(place) if _NAME.fullmatch(name))
    records = {name: record for name in names if (record := _read(place / name))}
    before = {name: _name(each.number - 1, each.previous) for name, each in records.items()}
    followed = set(before.values())
    for name in set(names) - set(records) - followed:
        raise StateError(f"the mirror's record {place / name} is damaged; put that file elsewhere")
    for name in sorted(records.keys() - followed):
        chain = []
        while name in records:
            chain.append(records[name])
            name = before[name]
        yield chain[::-1]


def _read(path: Path) -> Record | None:
    with contextlib.suppress(InputError, *MALFORMED):
        fields = validated(json.loads(read_limited(path)), dict[str, str])
        signature = base64.b64decode(fields["signature"])
        record = Record.parse(fields["body"], signature, fields["hash"], fields["seal"])
        return record if path.name == _name(record.number, record.hash) else None
    return None


def _name(number: int, digest: str) -> str:
    return f"{number:08}-{digest[:16]}.json"


class _Chain(Store):
    """Records in a database in memory, for the queries that every ledger answers."""

    def __init__(self, key_id: str, records: list[Record], location: str) -> None:
        self.key_id, self.location = key_id, location
        self._memory = memory = sqlite3.connect(":memory:")
        self._table = Table(lambda *query: memory.execute(*query).fetchall(), key_id, location)
        for statement in schema("BLOB"):
            memory.execute(statement)
        for record in records:
            self._table.append(record)

    def transaction(self, access: Access) -> contextlib.AbstractContextManager[Table]:
        assert access is Access.READ
        return contextlib.nullcontext(self._table)

    def set_aside(self) -> Store:
        raise StateError(f"{self.location} is a mirror, which is only read")

    def close(self) -> None:
        self._memory.close()
