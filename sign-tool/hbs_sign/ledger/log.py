"""The log as people read it: one line for each leaf, and one for each other event."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..keys.keyfile import is_key_file, read_key
from ..schemes import PublicKey
from ..support.arguments import StrPath
from ..support.document import Fields
from .records import POLICY_SUBJECT, Event, Record
from .scanning import Scan
from .stores.mirror import is_mirror, open_mirror
from .stores.store import Access, Store, open_store
from .stores.table import DamagedLedgerError, ForeignLedgerError, MissingLedgerError

_BOOKKEEPING = (Event.SEALED, Event.DELIVERED)


@dataclass(frozen=True)
class LogLine:
    """What became of one leaf, or any other event."""

    #: The record that gave the line its outcome.
    record: int
    time: str
    user: str
    host: str
    #: For a leaf: signed, failed, or reserved (under way, or lost to a crash).
    outcome: str
    leaf: int | None
    #: An image's hash, or the SHA-256 of a longer or shorter file.
    digest: str | None
    details: Fields


def lines(records: Iterable[Record]) -> list[LogLine]:
    shown: dict[object, LogLine] = {}
    for record in records:
        entry = record.entry
        if entry.subject == POLICY_SUBJECT:
            who = (entry.time, entry.user, entry.host)
            shown[record.number] = LogLine(record.number, *who, "policy", None, None, entry.details)
        if entry.event in _BOOKKEEPING:
            continue
        # A leaf that two ledgers both used keeps both its lines.
        identity = record.number if entry.leaf is None else (entry.leaf, entry.subject)
        earlier = shown.get(identity)
        if earlier and earlier.outcome == Event.SIGNED.value:
            continue
        details, digest = dict(entry.details), None
        if entry.event in (Event.RESERVED, Event.SIGNED, Event.FAILED):
            digest = details.pop("message", None) or (earlier.digest if earlier else entry.subject)
        elif entry.subject:
            details["export"] = entry.subject
        details = {**earlier.details, **details} if earlier else details
        who = (entry.time, entry.user, entry.host)
        shown[identity] = LogLine(
            record.number, *who, entry.event.value, entry.leaf, digest, details
        )
    return list(shown.values())


def read_lines(store: Store, last: int | None = None) -> tuple[list[LogLine], list[str]]:
    """The log's lines, or only its last ones, and the faults in the part that was read."""
    window = last and 4 * (last + 3)
    while True:
        scan = Scan(store, window)
        found = lines(_begun_within(store, list(scan)) if scan.skipped else scan)
        if not (window and last and scan.skipped) or len(found) >= last:
            return found[-(last or 0) :], scan.faults
        window *= 4


def _begun_within(store: Store, records: list[Record]) -> Iterator[Record]:
    """Leave out the outcomes of leaves that were reserved earlier, whose lines come earlier too."""
    reserved = set()
    for record in records:
        entry = record.entry
        if entry.event is Event.RESERVED:
            reserved.add((entry.leaf, entry.subject))
        elif entry.leaf is not None and (entry.leaf, entry.subject) not in reserved:
            earlier = []
            with contextlib.suppress(DamagedLedgerError), store.transaction(Access.READ) as table:
                earlier = table.about(str(entry.subject), Event.RESERVED)
            if any(other.entry.leaf == entry.leaf for other in earlier):
                continue
        yield record


@contextlib.contextmanager
def open_logs(key: Path, public: PublicKey, states: Sequence[StrPath]) -> Iterator[list[Store]]:
    """The ledgers of a key in the given places, with those of its channels.

    A private key's own ledger is the default. A public key has none.
    """
    private = is_key_file(key)
    key_id = read_key(key).id if private else public.hash.hex()
    with contextlib.ExitStack() as stack:
        stores = []
        for state in dict.fromkeys(states) or ([None] if private else []):
            if state and is_mirror(state):
                chains = open_mirror(Path(state), public.hash.hex())
                stores += [stack.enter_context(contextlib.closing(each)) for each in chains]
                continue
            with contextlib.closing(open_store(key, key_id, state)) as store:
                try:
                    with store.transaction(Access.READ) as table:
                        related = table.related_keys()
                except DamagedLedgerError:
                    if state and not store.resembles_a_ledger():
                        raise ForeignLedgerError(f"{store.location} is not a ledger") from None
                    raise
            if not related:
                raise MissingLedgerError(store.location)
            stores += [
                stack.enter_context(contextlib.closing(open_store(key, name, state)))
                for name in related
            ]
        yield stores
