"""A ledger in PostgreSQL, which short-lived signers on many machines can share."""

from __future__ import annotations

import contextlib
import copy
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any
from urllib.parse import unquote

from ...errors import StateError, UsageError
from ..advice import recovery_help
from ..records import Record
from .store import Access, Store
from .table import MissingLedgerError, Table, schema

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise StateError(
        "a PostgreSQL ledger needs psycopg: pip install 'mcuboot-hbs[postgresql]'"
    ) from None

_CONNECT_TIMEOUT_SECONDS = 15
# A server that vanishes without closing the connection is given up within about a minute.
_DEAD_PEER_SETTINGS = {"keepalives_idle": 30, "keepalives_interval": 5, "tcp_user_timeout": 60_000}
_SCHEMA_LOCK = int.from_bytes(b"hbs-init", "big")

_IDENTITY = """
    SELECT (SELECT system_identifier FROM pg_control_system()),
        (SELECT oid FROM pg_database WHERE datname = current_database()),
        'hbs_ledgers'::regclass::oid
"""
_STAT_FILE = "pg_stat_file(text, boolean)"
_BACKUP_LABEL = """
    SELECT coalesce(to_char(
        (pg_stat_file('backup_label.old', true)).modification AT TIME ZONE 'UTC',
        'YYYY-MM-DD"T"HH24:MI:SS"Z"'), '')
"""
_TIMELINE = "SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)"


class _PostgresTable(Table):
    def place(self) -> str:
        # Each part changes with one way of restoring: another cluster, point-in-time recovery or a
        # promoted standby, a copied database, a reloaded dump.
        cluster, database, table = self.execute(_IDENTITY, [])[0]
        return f"{cluster}/{self._timeline()}/{database}/{table}"

    def was_restored(self, head: Record) -> bool:
        parts = zip_longest(head.state.place.split("/"), self.place().split("/"))
        if any(then != now and "" not in (then, now) for then, now in parts):
            return True
        if backup := self.backup():
            known = head.state.backup
            # A record that names no backup is suspect if it is older than the backup.
            if backup >= head.entry.time if known is None else backup != known:
                return True
        # A row that a restore loaded into the same table has the restore's transaction as xmin.
        query = "SELECT xmin::text::bigint, writer FROM hbs_ledgers WHERE key_id = ?"
        inserted_by, writer = self.execute(query, [self.key_id])[0]
        return writer is None or bool(inserted_by != writer % 2**32)

    def is_standby(self) -> bool:
        return bool(self.execute("SELECT pg_is_in_recovery()", [])[0][0])

    def backup(self) -> str | None:
        return self._backup

    @cached_property
    def _backup(self) -> str | None:
        # A server that is started straight from a base backup keeps its timeline. All that shows
        # is the backup's label, which it leaves in its folder.
        query = f"SELECT has_function_privilege('{_STAT_FILE}', 'EXECUTE')"
        answer = self._ask(_BACKUP_LABEL) if self.execute(query, [])[0][0] else None
        return None if answer is None else str(answer)

    def blind_spots(self) -> list[str]:
        unseen = "a disk snapshot or a copy of its folder"
        remedy = ""
        if self.backup() is None:
            unseen = f"pg_basebackup, {unseen}"
            remedy = f"; GRANT EXECUTE ON FUNCTION {_STAT_FILE} to this role shows a base backup"
        return [
            f"if the server is ever restored from {unseen}, a signer without a witness will reuse "
            f"leaves, so after any restore see {recovery_help()} before signing{remedy}",
            *self.warnings(),
        ]

    def warnings(self) -> list[str]:
        if self.is_standby():
            return [f"{self.location} is a standby, so what it shows may be out of date"]
        if not self._timeline():
            return [
                f"the server of {self.location} does not tell its timeline, so a failover or a "
                "point-in-time recovery shows only to a signer that keeps its witness"
            ]
        return []

    def _timeline(self) -> str:
        """Empty on a standby, and on Aurora unless its wal_level is logical."""
        return str(self._ask(_TIMELINE) or "")

    def _ask(self, query: str) -> object:
        """The answer to a question that a server may refuse, or None."""
        self.execute("SAVEPOINT question", [])
        try:
            answer = self.execute(query, [])[0][0]
        except psycopg.DatabaseError as error:
            # Classes 0A, 42 and 55 are "not supported", "not allowed" and "not in this state".
            if not (error.sqlstate or "").startswith(("0A", "42", "55")):
                raise
            answer = None
            self.execute("ROLLBACK TO question", [])
        self.execute("RELEASE question", [])
        return answer

    def append(self, record: Record) -> None:
        super().append(record)
        query = "UPDATE hbs_ledgers SET writer = txid_current() WHERE key_id = ?"
        self.execute(query, [self.key_id])


class PostgresStore(Store):
    remote = True

    def __init__(self, url: str, key_id: str) -> None:
        try:
            self._settings: dict[str, Any] = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            self._settings = {}
        # An unescaped @ or / in a password would make part of it the host or the database.
        host, port, database = (str(self._settings.get(n, "")) for n in ("host", "port", "dbname"))
        if not self._settings or "@" in host + database or not re.fullmatch(r"[\d,]*", port):
            raise UsageError(
                "the PostgreSQL URL is malformed; name the database, and percent-encode "
                "special characters in the password"
            )
        if "PGCONNECT_TIMEOUT" not in os.environ:
            self._settings.setdefault("connect_timeout", _CONNECT_TIMEOUT_SECONDS)
        self._settings = {**_DEAD_PEER_SETTINGS, **self._settings}
        self.location = f"postgresql://{unquote(host)}{':' if port else ''}{port}/{database}"
        self.key_id = key_id
        self._mutex = threading.Lock()
        # By process: a forked child must leave its parent's connection alone.
        self._connections: dict[int, psycopg.Connection[Any]] = {}

    @contextlib.contextmanager
    def transaction(self, access: Access) -> Iterator[Table]:
        with self._mutex:
            try:
                self._begin(access)
                if access is not Access.READ:
                    self._lock_for_writing(access)
                yield _PostgresTable(self._execute, self.key_id, self.location)
                doubt, self.commit_in_doubt = self.commit_in_doubt, True
                self._execute("COMMIT")
                self.commit_in_doubt = doubt
            except BaseException as error:
                self.close()  # the server rolls back whatever it has not committed
                if isinstance(error, psycopg.errors.UndefinedTable):
                    raise MissingLedgerError(self.location) from None
                if isinstance(error, psycopg.Error):
                    cause = str(error).strip().partition("\n")[0]
                    raise StateError(f"cannot use the ledger {self.location}: {cause}") from None
                raise

    def _begin(self, access: Access) -> None:
        # A writer must see what was committed while it waited for the lock.
        level = "REPEATABLE READ READ ONLY" if access is Access.READ else "READ COMMITTED"
        statement = f"BEGIN ISOLATION LEVEL {level}"
        if os.getpid() in self._connections:
            try:
                self._execute(statement)
                return
            except psycopg.OperationalError:
                self.close()  # it was dropped while idle, so nothing is in doubt
        self._connections[os.getpid()] = psycopg.connect(
            **self._settings, autocommit=True, prepare_threshold=None
        )
        self._execute(statement)

    def _lock_for_writing(self, access: Access) -> None:
        fsync, synchronous_commit, standby = self._execute(
            "SELECT current_setting('fsync'), current_setting('synchronous_commit'),"
            " pg_is_in_recovery()"
        )[0]
        if standby:
            raise StateError(f"{self.location} is a standby, which cannot sign; name the primary")
        if fsync != "on":
            raise StateError(
                f"the server of {self.location} runs with fsync off, so it could forget a leaf"
            )
        if synchronous_commit in ("off", "local"):
            self._execute("SET LOCAL synchronous_commit = on")
        # A signer that vanishes without closing its connection must not hold the key for ever.
        self._execute("SET LOCAL idle_in_transaction_session_timeout = '2min'")
        if access is Access.CREATE:
            self._execute("SELECT pg_advisory_xact_lock(?)", [_SCHEMA_LOCK])
            if self._execute("SELECT to_regclass('hbs_ledgers')")[0][0] is None:
                for statement in schema("BYTEA"):
                    self._execute(statement)
        self._execute("SELECT 1 FROM hbs_ledgers WHERE key_id = ? FOR UPDATE", [self.key_id])

    def _execute(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        cursor = self._connections[os.getpid()].execute(query.replace("?", "%s"), values or None)
        return cursor.fetchall() if cursor.description else []

    def set_aside(self) -> Store:
        kept = f"{self.key_id}-damaged-{time.time_ns()}"
        with self.transaction(Access.WRITE):
            for table in ("hbs_ledgers", "hbs_records"):
                query = f"UPDATE {table} SET key_id = ? WHERE key_id = ?"
                self._execute(query, [kept, self.key_id])
        other = copy.copy(self)
        other.key_id, other.location = kept, f"key_id {kept}"
        other._mutex, other._connections = threading.Lock(), {}
        return other

    def close(self) -> None:
        connection = self._connections.pop(os.getpid(), None)
        if connection is not None:
            connection.close()
