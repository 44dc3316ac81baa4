"""A ledger in one SQLite file."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ...errors import StateError
from ...support.files import beside, sync_directory
from ...support.wording import option
from ..advice import recovery_help
from .filesystems import untrusted_file_system
from .store import Access, Store
from .table import DamagedLedgerError, ForeignLedgerError, MissingLedgerError, Table, schema

_LOCK_TIMEOUT_SECONDS = 600
_MAGIC = b"SQLite format 3\0"
_LARGEST_PAGE = 1 << 16
# SQLite's code for a statement that does not fit the database, as when a column is missing.
_SQLITE_ERROR = 1


def _is_damage(error: Exception) -> bool:
    """Whether an error describes the file's content, and not the way to it.

    Python raises OperationalError for a lock, a full disk or a failed read, but also for
    SQLITE_ERROR, and shows the code only from 3.11 on. On 3.10 a damaged table definition is
    therefore reported as a ledger that cannot be used: nothing signs, and nothing is set aside.
    """
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", None) == _SQLITE_ERROR
    return True


class _SqliteTable(Table):
    def check_structure(self) -> None:
        if self.execute("PRAGMA integrity_check(1)", []) != [("ok",)]:
            raise DamagedLedgerError(self.location, "it fails SQLite's integrity check")


class SqliteStore(Store):
    """Each transaction opens the file anew, so threads and forked children need no care."""

    def __init__(self, path: Path, key_id: str) -> None:
        self._path = path
        self.key_id = key_id
        self.location = str(path)
        self.paths = tuple(beside(path, suffix) for suffix in ("", "-journal", "-wal", "-shm"))

    @contextlib.contextmanager
    def transaction(self, access: Access) -> Iterator[Table]:
        made = access is Access.CREATE and not os.path.lexists(self._path)
        try:
            yield from self._transaction(access)
        except BaseException:
            # SQLite refuses to write to a file that is gone, so a rival who has it open is safe.
            with contextlib.suppress(OSError):
                if made and self._path.stat().st_size == 0:
                    self._path.unlink()
            raise

    def _transaction(self, access: Access) -> Iterator[Table]:
        try:
            with contextlib.closing(self._connect(access)) as connection:
                connection.text_factory = bytes.decode  # so that bad text raises its own error
                # A rollback journal keeps the ledger in one file. Removing the journal is what
                # commits, and only EXTRA makes that durable.
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("PRAGMA fullfsync = ON")
                connection.execute("BEGIN" if access is Access.READ else "BEGIN IMMEDIATE")
                self._check_tables(connection, access)
                yield _SqliteTable(
                    lambda query, values: connection.execute(query, values).fetchall(),
                    self.key_id,
                    self.location,
                )
                connection.execute("COMMIT")
        except (sqlite3.Error, UnicodeDecodeError) as error:
            cause = ascii(str(error))[1:-1][:80]
            if not _is_damage(error):
                raise StateError(f"cannot use the ledger {self.location}: {cause}") from None
            raise DamagedLedgerError(self.location, cause) from None

    def _connect(self, access: Access) -> sqlite3.Connection:
        try:
            if access is Access.CREATE and not self._path.exists():
                os.close(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600))
            self._path.stat()
        except OSError as error:
            if isinstance(error, FileNotFoundError) and access is not Access.CREATE:
                raise MissingLedgerError(self.location) from None
            raise StateError(f"cannot use the ledger {self.location}: {error.strerror}") from None
        return sqlite3.connect(
            f"{self._path.as_uri()}?mode=rw",
            uri=True,
            timeout=_LOCK_TIMEOUT_SECONDS,
            isolation_level=None,
        )

    def _check_tables(self, connection: sqlite3.Connection, access: Access) -> None:
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
            if access is not Access.CREATE:
                raise MissingLedgerError(self.location)
            for statement in schema("BLOB"):
                connection.execute(statement)
        owners = connection.execute("SELECT key_id FROM hbs_ledgers").fetchall()
        # An audit reads a channel's ledger with only the public key of its root.
        allowed = self.key_id
        if access is Access.READ:
            allowed = allowed.partition("-")[0]
            owners = [(str(owner).partition("-")[0],) for (owner,) in owners]
        if owners and owners != [(allowed,)]:
            raise ForeignLedgerError(
                f"the ledger {self.location} belongs to another key or is damaged; name this "
                f"key's ledger with {option('--state')}, or put that file elsewhere and see "
                f"{recovery_help()}"
            )

    def set_aside(self) -> Store:
        kept = beside(self._path, f"-damaged-{time.time_ns()}")
        try:
            for suffix in ("", "-journal"):
                if beside(self._path, suffix).exists():
                    beside(self._path, suffix).rename(beside(kept, suffix))
            sync_directory(kept.parent)
        except OSError as error:
            raise StateError(f"cannot set {self.location} aside: {error.strerror}") from None
        return SqliteStore(kept, self.key_id)

    def resembles_a_ledger(self) -> bool:
        with contextlib.suppress(OSError), open(self._path, "rb") as stream:
            start = stream.read(_LARGEST_PAGE)
            return start.startswith(_MAGIC) and b"CREATE TABLE hbs_" in start
        return False

    def close(self) -> None:
        """Nothing stays open between transactions."""

    def lock_hazard(self) -> str | None:
        kind = self._untrusted_file_system
        return kind and (
            f"the ledger {self.location} is on a network or shared file system ({kind}), whose "
            "locks cannot be trusted; keep it on a local disk, or give a postgresql:// URL as "
            f"{option('--state')}"
        )

    @cached_property
    def _untrusted_file_system(self) -> str | None:
        return untrusted_file_system(self._path)
