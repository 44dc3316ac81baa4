"""Finishing a signature that another signing server began, so that a retry costs no second leaf.

A log without the signature does not prove that nobody has seen it: the database gets it before the
commit, and may be restored later. So a leaf is finished only by a request that must give the very
same signature, and only if the key vouches for the reservation. Each server also looks under the
ledger's lock for a signature by that leaf, and then hands out that one in place of its own.
"""

from __future__ import annotations

from ..schemes import Signature, Tuning
from .records import Event, Record
from .signatures import signature_of
from .stores.table import Table
from .transactions import Change

#: An older reservation is left alone, since checking it would hold the ledger's lock too long.
_RECENT_RECORDS = 4096


def unfinished_leaf(view: Change, digest: bytes, tuning: Tuning) -> int | None:
    """The leaf that a server reserved for this very request, if it has signed nothing."""
    if tuning.seconds is not None:
        return None  # a search by time ends at another counter each time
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
            and _leads_to_head(view, record)
        ):
            return entry.leaf
    return None


def _leads_to_head(view: Change, record: Record) -> bool:
    """Whether the newest record, which is sealed and witnessed, vouches for all from `record` on.

    Anyone who can write to the database can make up a reservation, or remove a signature.
    """
    assert view.head
    if view.head.number - record.number > _RECENT_RECORDS:
        return False
    while rows := view.table.rows(record.number, view.head.number):
        for _, following in rows:
            if following is None or following.previous != record.hash:
                return False
            record = following
    return record.hash == view.head.hash


def signature_by(table: Table, digest: bytes, leaf: int) -> Signature | None:
    entries = (record.entry for record in table.about(digest.hex(), Event.SIGNED))
    return next((signature_of(entry) for entry in entries if entry.leaf == leaf), None)
