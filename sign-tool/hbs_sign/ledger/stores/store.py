"""Where a ledger is kept."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from enum import Enum, auto
from pathlib import Path

from ...errors import UsageError
from ...support.document import kind_of
from ...support.files import beside
from ...support.wording import option
from .table import Table

STATE_VARIABLE = "HBS_STATE"


class Access(Enum):
    READ = auto()
    WRITE = auto()
    CREATE = auto()


class Store(ABC):
    """A database that holds the ledger of one key. Threads may share it."""

    key_id: str
    # Fit to be shown: it holds no password.
    location: str
    # Whether it is a server, which signers reach from any machine.
    remote = False
    paths: tuple[Path, ...] = ()

    @abstractmethod
    def transaction(self, access: Access) -> AbstractContextManager[Table]:
        """A consistent view; unless it is for reading, other writers wait for its end.

        If the block ends without an exception, what it appended is durable. If it raises
        StateError, that may or may not be so. Only CREATE makes missing tables.
        """

    @abstractmethod
    def set_aside(self) -> str:
        """Keep a ledger that cannot be used under another name, and return that name."""

    @abstractmethod
    def close(self) -> None: ...

    def lock_hazard(self) -> str | None:
        """Why two writers might both believe that they hold the lock, if they might."""
        return None


def open_store(key_path: Path, key_id: str, state: str | os.PathLike[str] | None) -> Store:
    """The store that `state` names, else the environment, else the file beside the key."""
    location = os.fspath(state or os.environ.get(STATE_VARIABLE, ""))
    if location.startswith(("postgresql://", "postgres://")):
        from .postgres import PostgresStore

        return PostgresStore(location, key_id)
    if "://" in location or "password=" in location:
        raise UsageError(f"{option('--state')} takes a postgresql:// URL or the path of a ledger")
    if os.path.isdir(location):
        raise UsageError(f"{option('--state')} takes a ledger, and {location} is a folder")
    if location and (kind := kind_of(location)):
        raise UsageError(
            f"{option('--state')} takes a ledger, and {location} is a sign-tool {kind}"
        )

    from .sqlite import SqliteStore

    path = location or beside(Path(os.path.realpath(key_path)), ".state")
    return SqliteStore(Path(os.path.realpath(path)), key_id)
