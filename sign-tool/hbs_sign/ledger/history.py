"""Carrying a log into another ledger, so that a head noted in the first still checks.

A carried entry gets a new place, and so a new hash. What else its old hash covered travels in
*stretches*: entries that list, for a run of old records, each one's entry and state. From these an
audit computes the old chain again. It does not take the old hashes on trust.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from ..support.document import Fields, canonical, validated
from .records import Entry, Event, Record, record_hash
from .stores.table import chain
from .transactions import Change

# Well below the longest line of an export.
_STRETCH_BYTES = 1 << 17


@dataclass(frozen=True)
class Stretch:
    #: The number of its first record, and the hash of the record before that.
    number: int
    previous: str
    #: For each record: its entry's fingerprint, whether the entry had an origin there, and its
    #: state, or None for the same as before.
    links: list[tuple[str, bool, Fields | None]]

    def hashes(self, entry_of: Callable[[str], Entry | None]) -> Iterator[str]:
        """The records' hashes, as far as their entries are at hand and unchanged."""
        previous, state = self.previous, None
        for number, (name, had_origin, changed) in enumerate(self.links, self.number):
            entry, state = entry_of(name), changed or state
            if entry is None:
                return
            fields = entry.to_json() | ({} if had_origin else {"origin": None})
            body = canonical({"number": number, "previous": previous, "state": state, **fields})
            previous = record_hash(body, entry.signature)
            yield previous


def stretch_of(entry: Entry) -> Stretch | None:
    """The stretch that an entry holds, if it is one. Raises ValueError if it is malformed."""
    if entry.event is Event.SEALED and "stretch" in entry.details:
        return validated(entry.details["stretch"], Stretch)
    return None


def fingerprint(entry: Entry) -> str:
    """What names a carried entry in any ledger."""
    return hashlib.sha256(canonical(entry.to_json()).encode() + entry.signature).hexdigest()[:32]


def carried(records: Iterable[Record]) -> Iterator[Entry]:
    """The entries of these records, with the stretches that go with them."""
    stretch, last, state, size = None, None, None, 0
    for record in records:
        if stretch and last and (size > _STRETCH_BYTES or record.previous != last.hash):
            yield _as_entry(stretch, last)
            stretch = None
        if stretch is None:
            stretch, state, size = Stretch(record.number, record.previous, []), None, 0
        entry, stored = record.portable_entry(), json.loads(record.body)["state"]
        link = (fingerprint(entry), bool(record.entry.origin), None if stored == state else stored)
        stretch.links.append(link)
        last, state, size = record, stored, size + len(canonical(link))
        yield entry
    if stretch and last:
        yield _as_entry(stretch, last)


def _as_entry(stretch: Stretch, last: Record) -> Entry:
    # With the time and the user of its last record, a stretch comes out the same in every move.
    return replace(
        last.portable_entry(),
        event=Event.SEALED,
        details={"stretch": vars(stretch)},
        leaf=None,
        subject=None,
        signature=b"",
    )


def append_history(change: Change, entries: Iterable[Entry]) -> None:
    """Copy carried entries into a ledger, but for those that it already has."""
    table, known = change.table, set()
    if change.head:
        records = chain(table.page, change.head, table.key_id, table.location)
        known = {fingerprint(record.portable_entry()) for record in records}
    for entry in entries:
        if fingerprint(entry) not in known:
            change.append(entry)
