"""The operations that report on a key's state."""

from __future__ import annotations

import os
from dataclasses import dataclass

from ..errors import UsageError
from ..keys.anykey import load_public
from ..ledger.finding import public_status
from ..ledger.log import LogLine, read_lines
from ..ledger.openkey import OpenKey
from ..ledger.status import KeyStatus, read_status
from ..support.address import is_remote
from ..support.arguments import StrPath
from ..support.wording import option
from .logs import has_own_ledger, logs_of, main_log
from .remote import remote_status, server_of


@dataclass(frozen=True)
class KeyLog:
    """A key's log, oldest line first."""

    log: list[LogLine]
    #: What is wrong with the records that are left out.
    damaged: list[str]


def key_status(
    key: StrPath, *, state: StrPath | None = None, scheme: str | None = None
) -> KeyStatus:
    """How much of a key is left. The public key is enough."""
    if is_remote(key):
        return remote_status(key, state)
    if not has_own_ledger(key) or (state and os.path.isdir(state)):
        public = load_public(key, scheme)
        with logs_of(key, public, state) as stores:
            return public_status(public, main_log(stores, public))
    with OpenKey(key, state=state) as opened:
        return read_status(opened)


def remaining_signatures(key: StrPath, *, state: StrPath | None = None) -> int | None:
    """The signatures that a private key can still make; None if it has no limit."""
    return key_status(key, state=state).remaining


def read_log(
    key: StrPath,
    *,
    state: StrPath | None = None,
    last: int | None = None,
    scheme: str | None = None,
) -> KeyLog:
    """What became of each leaf. The public key is enough.

    Damaged records are left out, and named in the result.
    """
    if last is not None and last < 1:
        raise UsageError(f"{option('--last')} must be at least 1")
    if is_remote(key):
        return server_of(key, state).ask(KeyLog, "/log", {"last": last})
    with logs_of(key, load_public(key, scheme), state) as stores:
        found, damaged, shown = [], [], set[str]()
        for store in stores:
            lines, faults = read_lines(store, last)
            found += [line for line in lines if repr(line) not in shown]  # chains share a start
            shown.update(map(repr, lines))
            damaged += [f"{store.location}: {fault}" for fault in faults]
    return KeyLog(found[-(last or 0) :], damaged)
