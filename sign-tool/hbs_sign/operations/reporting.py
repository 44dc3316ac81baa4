"""The operations that report on a key's state."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..keys.anykey import load_public
from ..keys.keyfile import is_key_file, read_key
from ..ledger.log import LogLine, open_logs, read_lines
from ..ledger.openkey import OpenKey
from ..ledger.status import KeyStatus, read_status
from ..ledger.stores.store import STATE_VARIABLE
from ..support.address import is_remote
from ..support.arguments import StrPath
from ..support.wording import option
from .remote import remote_status, server_of


@dataclass(frozen=True)
class KeyLog:
    """A key's log, oldest line first."""

    log: list[LogLine]
    #: What is wrong with the records that are left out.
    damaged: list[str]


def key_status(key: StrPath, *, state: StrPath | None = None) -> KeyStatus:
    """How much of a private key is left. It needs no passphrase."""
    if is_remote(key):
        return remote_status(key, state)
    with OpenKey(key, state=state) as opened:
        return read_status(opened)


def remaining_signatures(key: StrPath, *, state: StrPath | None = None) -> int | None:
    """The signatures that a private key can still make; None if it is stateless."""
    return key_status(key, state=state).remaining


def read_log(
    key: StrPath,
    *,
    state: StrPath | None = None,
    last: int | None = None,
    scheme: str | None = None,
) -> KeyLog:
    """What became of each leaf. With `state`, the public key is enough.

    Damaged records are left out, and named in the result.
    """
    if last is not None and last < 1:
        raise UsageError(f"{option('--last')} must be at least 1")
    if is_remote(key):
        return server_of(key, state).ask(KeyLog, "/log", {"last": last})
    path, state = Path(key), state or os.environ.get(STATE_VARIABLE)
    with open_logs(path, load_public(path, scheme), [state] if state else []) as stores:
        if not stores:
            raise UsageError(f"with a public key, name the ledger with {option('--state')}")
        if is_key_file(path):  # not the channels that share its database
            stores = [store for store in stores if store.key_id == read_key(path).id] or stores
        found, damaged = [], []
        for store in stores:
            lines, faults = read_lines(store, last)
            found += lines
            damaged += [f"{store.location}: {fault}" for fault in faults]
    return KeyLog(found[-(last or 0) :], damaged)
