"""Finding a key's log, and telling its status, with only the public key."""

from __future__ import annotations

import os
from dataclasses import replace

from ..keys.keyfile import KeyFile
from ..schemes import PublicKey
from ..support.ranges import Leaves
from .external import default_log, external_witness, is_external
from .mirror import mirror_warnings
from .records import State
from .status import KeyStatus, status_of, with_leaves_ahead
from .stores.store import Access, Store
from .stores.table import MissingLedgerError
from .witnesses.witness import peek_witness, witness_path


def last_known_log(public: PublicKey) -> str | None:
    """Where this user last saw an external signer's log of the key, or else its ledger."""
    for name in (external_witness(public), public.hash.hex()):
        witness = peek_witness(witness_path(name))
        for seen in reversed(witness.ledgers.values()) if witness else ():
            return seen.location
    return str(default_log(public)) if os.path.isfile(default_log(public)) else None


def public_status(public: PublicKey, store: Store | None) -> KeyStatus:
    """What a log says of itself. Only the key file knows the key's marks.

    `store` is None for an external signer that has no log yet.
    """
    key = KeyFile(public)
    if store is None:
        unknown = "this user has no log of the key, so it may have used more leaves"
        return status_of(key, with_leaves_ahead(public, -1), None, "none", None, [unknown])
    with store.transaction(Access.READ) as table:
        head = table.head()
        signed = 0 if public.type.stateful else table.count_signed()
        if head is None:
            raise MissingLedgerError(store.location)
        state, external, first = head.state, is_external(head, public), table.record(1)
        path = witness_path(external_witness(public) if external else store.key_id)
        witness = peek_witness(path)
        seen = witness.ledgers.get(state.ledger) if witness else None
        held = table.record(seen.number) if seen else None
    warnings = mirror_warnings(store)
    if seen and seen.number and (held is None or held.hash != seen.hash):
        warnings.append(f"{store.location} is an old copy: it lacks record {seen.number}")
    if external:
        state = _as_a_ledger(public, state, witness.used if witness else Leaves())
        key = replace(key, release=bool(first and first.entry.details.get("release")))
    return status_of(
        key, state, head.hash, store.location, path if seen else None, warnings, signed
    )


def _as_a_ledger(public: PublicKey, state: State, witnessed: Leaves) -> State:
    """An external signer counts upwards, so at most the leaves above the highest one are left."""
    used = state.used | witnessed
    ahead = with_leaves_ahead(public, used.highest(1).first if used else -1)
    return replace(state, used=used, free=ahead.free)
