"""Letting a witness see what other signers have written to a ledger that they share."""

from __future__ import annotations

from .openkey import OpenKey


def witness_head(opened: OpenKey) -> None:
    """Raise if the ledger was restored. Otherwise remember its newest record.

    Without this, a server that has been idle would not miss the records of a busy one.
    """
    if not opened.key.public.type.stateful:
        return
    with opened.ledger.reading() as view:
        head, seen = view.head, view.witness.sighting(view.state.ledger)
        assert head
        is_news = seen is None or seen.hash != head.hash
        if is_news and not view.table.is_standby() and head.sealed_by(opened.log_key):
            view.witness.note(head.number, head.hash, head.state, opened.ledger.store.location)
