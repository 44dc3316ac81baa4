"""A key's records in an SQL database. SQLite and PostgreSQL share this schema and these queries."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...errors import StateError
from ...support.document import MALFORMED, newer_version
from ...support.wording import option
from ..advice import recovery_help
from ..records import Event, Record

VERSION = 1
Execute = Callable[[str, Sequence[object]], list[Any]]

_COLUMNS = "number, event, leaf, subject, body, signature, hash, seal"
PAGE_SIZE = 256


def _recovery_advice() -> str:
    return f"a backup of it must not sign as it is, so see {recovery_help()}"


class DamagedLedgerError(StateError):
    """The ledger was reached, and what it holds is not what was written."""

    def __init__(self, location: str, fault: str) -> None:
        super().__init__(f"the ledger {location} is damaged ({fault}); {_recovery_advice()}")
        self.fault = fault


class ForeignLedgerError(StateError):
    """The file is another key's ledger, or no ledger at all, which nothing may touch."""


class MissingLedgerError(StateError):
    """There is no ledger for the key at this location."""

    def __init__(self, location: str, last_seen: str | None = None) -> None:
        hint = f" (it was last seen at {last_seen})" if last_seen not in (None, location) else ""
        super().__init__(
            f"the key's ledger is missing from {location}, and a key never starts again at leaf 0; "
            f"if the ledger is elsewhere{hint}, name it with {option('--state')}; if it is lost, "
            f"{_recovery_advice()}"
        )


def schema(blob: str) -> list[str]:
    """The statements that make the tables, given the database's name for a byte string."""
    return [
        "CREATE TABLE hbs_ledgers (key_id TEXT PRIMARY KEY, version INTEGER NOT NULL,"
        " number BIGINT NOT NULL, hash TEXT NOT NULL, writer BIGINT)",
        "CREATE TABLE hbs_records (key_id TEXT NOT NULL, number BIGINT NOT NULL,"
        " event TEXT NOT NULL, leaf TEXT, subject TEXT, body TEXT NOT NULL,"
        f" signature {blob} NOT NULL, hash TEXT NOT NULL, seal TEXT NOT NULL,"
        " PRIMARY KEY (key_id, number))",
        "CREATE INDEX hbs_records_by_subject ON hbs_records (key_id, subject, number)",
        "CREATE INDEX hbs_records_by_leaf ON hbs_records (key_id, event, leaf)",
    ]


class Table:
    """One key's records, within one transaction. Whatever it returns has been checked."""

    def __init__(self, execute: Execute, key_id: str, location: str) -> None:
        self.execute = execute
        self.key_id = key_id
        self.location = location

    def place(self) -> str:
        """What tells this copy of the database from a restored one, if anything does."""
        return ""

    def was_restored(self, head: Record) -> bool:
        """Whether the database can tell that it is not the one to which `head` was written."""
        return head.state.place != ""

    def is_standby(self) -> bool:
        """Whether this is a read-only copy that follows the real ledger, perhaps with a delay."""
        return False

    def backup(self) -> str | None:
        """What identifies the backup that the server started from: empty if none, or unknown."""
        return None

    def warnings(self) -> list[str]:
        """What is unusual about this database."""
        return []

    def blind_spots(self) -> list[str]:
        """The restores that this database would not show, for whoever puts a ledger in it."""
        return []

    def check_structure(self) -> None:
        """Have the database check its own pages and indexes, if it can."""

    def head(self) -> Record | None:
        """The newest record, or None if the key has no ledger here."""
        rows = self.execute(
            "SELECT version, number, hash FROM hbs_ledgers WHERE key_id = ?", [self.key_id]
        )
        if rows and isinstance(rows[0][0], int) and rows[0][0] > VERSION:
            raise StateError(newer_version(f"the ledger {self.location}", rows[0][0]))
        newest = self._select("ORDER BY number DESC LIMIT 1")
        if [tuple(row) for row in rows] != [(VERSION, last.number, last.hash) for last in newest]:
            raise DamagedLedgerError(self.location, "its newest record is not the one it names")
        return newest[0] if newest else None

    def related_keys(self) -> list[str]:
        """The keys that have a ledger here and share this one's public key: root and channels."""
        rows = self.execute("SELECT key_id FROM hbs_ledgers ORDER BY key_id", [])
        if self.execute("SELECT 1 FROM hbs_records WHERE key_id = ? LIMIT 1", [self.key_id]):
            rows = sorted({(str(key_id),) for (key_id,) in rows} | {(self.key_id,)})
        pattern = re.compile(self.key_id.partition("-")[0] + r"(-\d+)?")
        return [key_id for (key_id,) in rows if pattern.fullmatch(str(key_id))]

    def record(self, number: int) -> Record | None:
        return next(iter(self._select("AND number = ?", number)), None)

    def about(self, subject: str, event: Event) -> list[Record]:
        records = self._select("AND subject = ? ORDER BY number", subject)
        return [record for record in records if record.entry.event is event]

    def count_signed(self) -> int:
        query = "SELECT COUNT(*) FROM hbs_records WHERE key_id = ? AND event = ?"
        return int(self.execute(query, [self.key_id, Event.SIGNED.value])[0][0])

    def signed_within(self, start: int, stop: int) -> Record | None:
        """A record of a signature by one of these leaves, if there is any."""
        found = self._select(
            "AND event = ? AND leaf >= ? AND leaf < ? ORDER BY leaf LIMIT 1",
            Event.SIGNED.value,
            _sortable(start),
            _sortable(stop),
        )
        return next(iter(found), None)

    def page(self, after: int) -> list[Record]:
        return self._select(f"AND number > ? ORDER BY number LIMIT {PAGE_SIZE}", after)

    def rows(self, after: int, last: int) -> list[tuple[int, Record | None]]:
        """A page of records by number, with None for each that is damaged."""
        query = (
            f"SELECT {_COLUMNS} FROM hbs_records WHERE key_id = ? AND number > ? AND number <= ?"
            f" ORDER BY number LIMIT {PAGE_SIZE}"
        )
        rows = self.execute(query, [self.key_id, after, last])
        return [(row[0], _parse(row)) for row in rows if isinstance(row[0], int)]

    def highest_number(self) -> int:
        """How far the log goes, for when its newest record cannot tell."""
        numbers = [
            self.execute(f"SELECT max(number) FROM {table} WHERE key_id = ?", [self.key_id])[0][0]
            for table in ("hbs_ledgers", "hbs_records")
        ]
        return max((number for number in numbers if isinstance(number, int)), default=0)

    def append(self, record: Record) -> None:
        self.execute(
            f"INSERT INTO hbs_records (key_id, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                self.key_id,
                *_index_columns(record),
                *(record.body, record.entry.signature, record.hash, record.seal),
            ],
        )
        self.execute(
            "INSERT INTO hbs_ledgers (key_id, version, number, hash) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (key_id) DO UPDATE SET number = excluded.number, hash = excluded.hash",
            [self.key_id, VERSION, record.number, record.hash],
        )

    def _select(self, condition: str, *values: object) -> list[Record]:
        query = f"SELECT {_COLUMNS} FROM hbs_records WHERE key_id = ? {condition}"
        records = []
        for row in self.execute(query, [self.key_id, *values]):
            if (record := _parse(row)) is None:
                raise DamagedLedgerError(self.location, f"record {row[0]} was altered")
            records.append(record)
        return records


def _parse(row: Sequence[Any]) -> Record | None:
    try:
        record = Record.parse(*row[4:])
    except MALFORMED:
        return None
    return record if tuple(row[:4]) == _index_columns(record) else None


def chain(
    page: Callable[[int], list[Record]], head: Record, key_id: str, location: str
) -> Iterator[Record]:
    """The records from the first to `head`, each checked to follow the one before."""
    number, previous = 0, key_id
    while number < head.number:
        records = page(number)[: head.number - number]
        if not records:
            raise DamagedLedgerError(location, f"record {number + 1} is missing")
        for record in records:
            number += 1
            if record.number != number:
                raise DamagedLedgerError(location, f"record {number} is missing")
            if record.previous != previous:
                fault = f"record {number} does not follow the one before"
                raise DamagedLedgerError(location, fault)
            previous = record.hash
            yield record


def _index_columns(record: Record) -> tuple[object, ...]:
    entry = record.entry
    leaf = None if entry.leaf is None else _sortable(entry.leaf)
    return record.number, entry.event.value, leaf, entry.subject


def _sortable(leaf: int) -> str:
    """A leaf as text that sorts as numbers do in any collation: it may not fit an SQL integer."""
    digits = str(leaf)
    return f"{len(digits):02}{digits}"
