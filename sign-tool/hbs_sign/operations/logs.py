"""Opening a key's logs for reading, whichever form the key has."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import UsageError
from ..keys.keyfile import is_key_file, read_key
from ..ledger.finding import last_known_log
from ..ledger.log import open_logs
from ..ledger.stores.store import STATE_VARIABLE, Store
from ..schemes import PublicKey
from ..support.address import KeyAddress, key_place
from ..support.arguments import StrPath
from ..support.wording import option


def has_own_ledger(key: StrPath) -> bool:
    """Whether a key is one of our key files, and not a public key or a token's."""
    place = key_place(key)
    return isinstance(place, Path) and is_key_file(place)


def require_local(key: StrPath) -> None:
    if isinstance(place := key_place(key), KeyAddress) and place.is_remote:
        raise UsageError(f"{place} is on a signing server; run this there, with the key itself")


@contextlib.contextmanager
def logs_of(key: StrPath, public: PublicKey, state: StrPath | None) -> Iterator[list[Store]]:
    """A key file's own log. For any other key, those of its channels too.

    Only a token that has yet to sign may have none.
    """
    own, state = has_own_ledger(key), state or os.environ.get(STATE_VARIABLE)
    state = state or (None if own else last_known_log(public))
    if not (own or state or isinstance(key_place(key), KeyAddress)):
        cause = f"this user has not signed with {key}, so"
        if not public.type.stateful:
            cause = f"{key} is stateless, so no witness says where its log is;"
        raise UsageError(f"{cause} name the ledger with {option('--state')}")
    with open_logs(Path(key), public, [state] if state else []) as stores:
        key_id = read_key(key).id if own else None
        yield [store for store in stores if store.key_id == key_id] or stores


def main_log(stores: list[Store], public: PublicKey) -> Store | None:
    """The root's, if channels are among them. Of a mirror's chains, the newest."""
    roots = [store for store in stores if store.key_id == public.hash.hex()]
    return next(reversed(roots or stores), None)
