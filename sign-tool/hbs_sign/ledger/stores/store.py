"""Where a ledger is kept."""

from __future__ import annotations

import os
import re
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

_URL_OR_PASSWORD = re.compile(r"://|\b(password|pwd)\s*=", re.IGNORECASE)
# NAME=VALUE, SCHEME:, HOST:PORT or USER@HOST before the first slash. One letter is a drive.
_CONNECTION = re.compile(r"[^/\\]*[=@]|[^/\\]{2,}:")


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
    # Whether a commit was sent whose answer never came.
    commit_in_doubt = False

    @abstractmethod
    def transaction(self, access: Access) -> AbstractContextManager[Table]:
        """A consistent view; unless it is for reading, other writers wait for its end.

        If the block ends without an exception, what it appended is durable. If it raises
        StateError, that may or may not be so. Only CREATE makes missing tables.
        """

    @abstractmethod
    def set_aside(self) -> Store:
        """Keep a ledger that cannot be used under another name, and return it there."""

    @abstractmethod
    def close(self) -> None: ...

    def resembles_a_ledger(self) -> bool:
        """Whether what is here was made by sign-tool, however damaged it is."""
        return True

    def lock_hazard(self) -> str | None:
        """Why two writers might both believe that they hold the lock, if they might."""
        return None


def open_store(key_path: Path, key_id: str, state: str | os.PathLike[str] | None) -> Store:
    """The store that `state` names, else the environment, else the file beside the key."""
    location = os.fspath(state or os.environ.get(STATE_VARIABLE, ""))
    if location.startswith(("postgresql://", "postgres://")):
        from .postgres import PostgresStore

        return PostgresStore(location, key_id)
    if _is_connection_string(location, named_as_path=isinstance(state, os.PathLike)):
        # It is not quoted, because it may hold a password.
        raise UsageError(
            f"{option('--state')} takes a postgresql://USER@HOST/DATABASE URL or the path of a "
            "ledger, and this looks like another kind of connection string; if it is a file's "
            "name, put ./ before it"
        )
    if os.path.exists(location) and not os.path.isfile(location):
        what = "a folder" if os.path.isdir(location) else "not a regular file"
        raise UsageError(f"{option('--state')} takes a ledger, and {location} is {what}")
    if location and (kind := kind_of(location)):
        raise UsageError(
            f"{option('--state')} takes a ledger, and {location} is a sign-tool {kind}"
        )

    from .sqlite import SqliteStore

    path = location or beside(Path(os.path.realpath(key_path)), ".state")
    return SqliteStore(Path(os.path.realpath(path)), key_id)


def refuse_state(remote_key: object, state: str | os.PathLike[str] | None) -> None:
    """A signing server has its own ledger. One in the environment is meant for other keys."""
    if state and os.fspath(state) != os.environ.get(STATE_VARIABLE):
        raise UsageError(
            f"{option('--state')} does not apply to {remote_key}, which a server keeps"
        )


def _is_connection_string(location: str, *, named_as_path: bool) -> bool:
    if os.path.isfile(location):
        return False  # a ledger may have been made under such a name
    if _URL_OR_PASSWORD.search(location):
        return True
    return not named_as_path and bool(_CONNECTION.match(location))
