"""Finishing a signature that another signing server began, so that a retry costs no second leaf.

A signature leaves only after it is logged. So a leaf that is reserved and has no logged signature
has revealed nothing, and several servers may work on it, provided that each one looks under the
ledger's lock for a signature by that leaf, and then hands out that one in place of its own.
"""

from __future__ import annotations

from ..schemes import Signature, Tuning
from .records import Event
from .signatures import signature_of
from .stores.table import Table
from .transactions import Change


def unfinished_leaf(view: Change, digest: bytes, tuning: Tuning) -> int | None:
    """The leaf that a server reserved for this very request, if it has signed nothing."""
    state = view.state
    for record in view.table.about(digest.hex(), Event.RESERVED):
        entry = record.entry
        if (
            # Only a server's signer looks for a rival's signature before it logs its own.
            entry.details.get("caller")
            and entry.details["tuning"] == tuning.limits
            # A recovery, or another ledger, may have lost the record of a signature that left.
            and (record.state.ledger, record.state.epoch) == (state.ledger, state.epoch)
            and entry.origin is None
            and entry.leaf is not None
            and signature_by(view.table, digest, entry.leaf) is None
        ):
            return entry.leaf
    return None


def signature_by(table: Table, digest: bytes, leaf: int) -> Signature | None:
    entries = (record.entry for record in table.about(digest.hex(), Event.SIGNED))
    return next((signature_of(entry) for entry in entries if entry.leaf == leaf), None)
