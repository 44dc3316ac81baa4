"""What the signing servers of one key must agree on: callers' quotas, and approvals.

It is a table beside the ledger's, so every server of that ledger sees it. No leaf depends on it.
"""

from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..support.document import Fields
from .stores.store import Access, Store
from .stores.table import Table

#: A request that counts against a quota, one that waits for approval, or an approval.
Event = Literal["charged", "requested", "approved"]

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS hbs_requests (key_id TEXT NOT NULL, event TEXT NOT NULL,"
    " subject TEXT NOT NULL, person TEXT NOT NULL, expires BIGINT NOT NULL, details TEXT NOT NULL,"
    " PRIMARY KEY (key_id, event, subject, person))",
    "CREATE INDEX IF NOT EXISTS hbs_requests_by_person ON hbs_requests (key_id, event, person)",
    "CREATE INDEX IF NOT EXISTS hbs_requests_by_age ON hbs_requests (key_id, expires)",
)


@dataclass(frozen=True)
class Note:
    event: Event
    subject: str
    person: str
    details: Fields


class RequestBook:
    """Threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.transaction(Access.CREATE) as table:
            # PostgreSQL would want the right to create even a table that exists.
            if not (store.remote and table.execute("SELECT to_regclass('hbs_requests')", [])[0][0]):
                _make_table(table)

    def add(self, note: Note, seconds: float, at_most: int) -> bool:
        """Keep a note for `seconds`, unless its person has `at_most` others of that event.

        Adding it again renews it, unless it is a charge.
        """
        now = int(time.time())
        mine = [self._store.key_id, note.event, note.person]
        where = "FROM hbs_requests WHERE key_id = ? AND event = ? AND person = ?"
        with self._table(Access.WRITE) as table:
            table.execute(
                "DELETE FROM hbs_requests WHERE key_id = ? AND expires <= ?", [table.key_id, now]
            )
            if table.execute(f"SELECT 1 {where} AND subject = ?", [*mine, note.subject]):
                if note.event == "charged":
                    return True
            elif table.execute(f"SELECT count(*) {where}", mine)[0][0] >= at_most:
                return False
            table.execute(
                "INSERT INTO hbs_requests (key_id, event, person, subject, expires, details)"
                " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (key_id, event, subject, person)"
                " DO UPDATE SET expires = excluded.expires, details = excluded.details",
                [*mine, note.subject, now + int(seconds), json.dumps(note.details)],
            )
        return True

    def approvals(self) -> list[Note]:
        """The requests for approval and the approvals that have not expired, oldest first."""
        with self._table(Access.READ) as table:
            rows = table.execute(
                "SELECT event, subject, person, details FROM hbs_requests WHERE key_id = ?"
                " AND event IN ('requested', 'approved') AND expires > ? ORDER BY expires, person",
                [table.key_id, int(time.time())],
            )
        return [Note(event, what, who, json.loads(details)) for event, what, who, details in rows]

    @contextlib.contextmanager
    def _table(self, access: Access) -> Iterator[Table]:
        with self._store.transaction(access) as table:
            if not self._store.remote:  # a recovery may have put a new file in the ledger's place
                _make_table(table)
            yield table


def _make_table(table: Table) -> None:
    for statement in _SCHEMA:
        table.execute(statement, [])
