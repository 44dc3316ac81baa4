"""Ending a key's use."""

from __future__ import annotations

import os
from dataclasses import replace

from ..support.ranges import Leaves
from .openkey import OpenKey
from .records import Entry, Event, Standing, State
from .transactions import require_active
from .transfer import Transfer


def retire(opened: OpenKey, reason: str | None = None) -> Transfer:
    """Give up every leaf for good. The log and the public key stay readable."""
    ledger, stateful = opened.ledger, opened.key.public.type.stateful
    with (ledger.changing if stateful else ledger.starting)(opened.log_key) as change:
        state = change.head.state if change.head else State.new(os.urandom(16).hex(), Leaves())
        require_active(state)
        entry = Entry.now(Event.RETIRED, {"leaves": state.free.to_json(), "reason": reason})
        change.append(entry, replace(state, free=Leaves(), standing=Standing.RETIRED))
    return Transfer.of(None, state.free, 0, [])
