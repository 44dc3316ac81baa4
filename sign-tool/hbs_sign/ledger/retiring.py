"""Ending a key's use."""

from __future__ import annotations

import os
from dataclasses import replace

from ..support.ranges import Leaves
from .handle import KeyHandle
from .ledger import require_active
from .records import Entry, Event, Standing, State
from .transfer import Transfer


def retire(handle: KeyHandle, reason: str | None = None) -> Transfer:
    """Give up every leaf for good. The log and the public key stay readable."""
    ledger, stateful = handle.ledger, handle.key.public.type.stateful
    with (ledger.changing if stateful else ledger.starting)(handle.log_key) as change:
        state = change.head.state if change.head else State(os.urandom(16).hex(), Leaves())
        require_active(state)
        entry = Entry(Event.RETIRED, {"leaves": state.free.to_json(), "reason": reason})
        change.append(entry, replace(state, free=Leaves(), standing=Standing.RETIRED))
    return Transfer(None, state.free, 0, [])
