"""Checking one key's logs against each other, and against signatures found in releases."""

from __future__ import annotations

import contextlib
import hashlib
from collections import defaultdict
from dataclasses import dataclass

from ..errors import VerificationError
from ..schemes import PublicKey, verifier
from ..support.document import MALFORMED
from ..support.message import Message
from ..support.ranges import Leaves
from ..support.wording import option
from .history import Stretch, fingerprint, stretch_of
from .records import Entry, Event, Record
from .scanning import Scan
from .signatures import signature_of, upper_leaves
from .stores.store import Access, Store
from .stores.table import DamagedLedgerError
from .witnesses.witness import Sighting, Witness


@dataclass(frozen=True)
class Finding:
    """A reason for an audit to fail."""

    #: tampering, rollback, reuse, unknown, invalid or unchecked.
    kind: str
    text: str


@dataclass(frozen=True)
class LogSummary:
    """What an audit established about one ledger."""

    ledger: str
    #: The sound records.
    records: int
    #: None if the log is damaged.
    head: str | None
    #: Whether the private key vouched for the log, beyond its hash chain.
    sealed: bool
    #: Signatures of files that the log does not hold, and which therefore were not verified.
    unverified: int


@dataclass(frozen=True)
class LoggedSignature:
    """A signature that a log holds."""

    key_hash: str
    leaf: int | None
    #: An image's hash, or the SHA-256 of a signed file.
    digest: str
    version: str | None
    time: str
    user: str
    host: str


class KeyAudit:
    """Add the logs, check_rollback(), add the releases, and finish(). `findings` is added to."""

    def __init__(self, public: PublicKey, findings: list[Finding]) -> None:
        self._public, self._findings = public, findings
        self.logs: list[LogSummary] = []
        #: The leaves that the findings put in doubt. finish() completes them.
        self.exposed = Leaves()
        # For each one-time key, by the leaves under it: what it signed, and where that was seen.
        self._uses: dict[range, dict[bytes, str]] = defaultdict(dict)
        self._logged: set[tuple[int | None, str | None]] = set()
        self._unaccounted: dict[tuple[int | None, str | None], LoggedSignature] = {}
        self._reservations: dict[int, dict[tuple[str | None, ...], str]] = defaultdict(dict)
        self._importers: dict[str, set[str | None]] = defaultdict(set)
        self._exported: dict[str, Leaves] = {}
        self._hashes: set[str] = set()
        self._stores: list[Store] = []
        self._recovered = False
        # The logs that lack the last record that the witness saw of their ledger.
        self._behind: list[tuple[str, Sighting]] = []

    def add_log(self, store: Store, log_key: bytes | None, witness: Witness | None) -> None:
        scan, last, count, unverified, sealed = Scan(store), None, 0, 0, log_key is not None
        hashes = set()
        for last in scan:
            count += 1
            hashes.add(last.hash)
            unverified += last.entry.event is Event.SIGNED and not last.entry.details.get("message")
            self._add_record(last, f"record {last.number} of {store.location}")
            if log_key and sealed and not last.sealed_by(log_key):
                sealed = False
                self._find("tampering", f"{store.location} was rewritten without the private key")
        for fault in dict.fromkeys(scan.faults):
            self._find("tampering", f"{store.location}: {fault}")
        sound = None if scan.faults else last
        seen = witness.ledgers.get(sound.state.ledger) if witness and sound else None
        if seen and seen.number and seen.hash not in hashes:
            self._behind.append((store.location, seen))
        self._hashes |= hashes
        self._stores.append(store)
        head = sound.hash if sound else None
        self.logs.append(LogSummary(store.location, count, head, sealed and bool(head), unverified))

    def check_rollback(self) -> None:
        """Call this after the last log. An old copy may be audited along with a current one."""
        for location, seen in self._behind:
            if location == seen.location or seen.hash not in self._hashes:
                text = f"{location} lacks record {seen.number}, which the witness saw"
                self._find("rollback", text)

    def add_release(self, name: str, digest: bytes, data: bytes, counter: bytes | None) -> None:
        """Take account of an image's signature. Raises VerificationError if it is not valid."""
        verifier.verify(self._public, Message(digest), data, counter)
        subject = hashlib.sha256(digest).hexdigest()
        leaf = self._add_use(subject, data, counter, name)
        self._unaccounted.pop((leaf, subject), None)
        if self.logs and (leaf, subject) not in self._logged:
            self._find("unknown", f"{name}: {self._describe_unknown(leaf)}")
            self.exposed |= Leaves() if leaf is None else Leaves.span(leaf)

    def holds(self, head: str) -> bool:
        """Whether a log has this record and all before it, here or from a ledger that moved in."""
        while head not in self._hashes and self._stores:
            self._hashes.update(_carried_hashes(self._stores.pop()))
        return head in self._hashes

    def finish(self) -> list[LoggedSignature]:
        """Report reuse, and return the logged signatures that no release accounts for."""
        reused = {key: list(uses.values()) for key, uses in self._uses.items() if len(uses) > 1}
        for leaf, places in self._reservations.items():
            if len(places) > 1:
                reused.setdefault(range(leaf, leaf + 1), list(places.values()))
        for leaves, where in reused.items():
            self._find("reuse", f"{_key_over(leaves)} was used more than once: {'; '.join(where)}")
        self.exposed |= Leaves.of((leaves.start, leaves.stop) for leaves in reused)
        for export, importers in self._importers.items():
            if len(importers) > 1:
                self._find("reuse", f"export {export} was imported by {len(importers)} ledgers")
                self.exposed |= self._exported.get(export, Leaves())
        return list(self._unaccounted.values())

    def _add_record(self, record: Record, where: str) -> None:
        entry = record.portable_entry()
        self._recovered |= entry.event is Event.RECOVERED
        try:
            if entry.event is Event.RESERVED and entry.leaf is not None:
                self._logged.add((entry.leaf, entry.subject))
                identity = (entry.origin, entry.subject, entry.time)
                self._reservations[entry.leaf].setdefault(identity, where)
            elif entry.event is Event.SIGNED:
                self._add_signature(record, where)
            elif entry.event is Event.EXPORTED:
                self._exported[str(entry.subject)] = Leaves.from_json(entry.details["leaves"])
            elif entry.event is Event.IMPORTED:
                self._importers[str(entry.subject)].add(entry.origin)
        except (VerificationError, *MALFORMED):
            self._find("tampering", f"{where} is not what this key could have written")

    def _add_signature(self, record: Record, where: str) -> None:
        entry, signature = record.entry, signature_of(record.entry)
        if message := bytes.fromhex(entry.details["message"] or ""):
            verifier.verify(self._public, Message(message), signature.data, signature.counter)
            if hashlib.sha256(message).hexdigest() != entry.subject:
                raise ValueError("wrong digest")
        if entry.leaf != self._add_use(
            str(entry.subject), signature.data, signature.counter, where
        ):
            raise ValueError("wrong leaf")
        self._logged.add((entry.leaf, entry.subject))
        digest, who = message.hex() or str(entry.subject), (entry.time, entry.user, entry.host)
        self._unaccounted[entry.leaf, entry.subject] = LoggedSignature(
            self._public.hash.hex(), entry.leaf, digest, entry.details["version"], *who
        )

    def _add_use(
        self, subject: str, signature: bytes, counter: bytes | None, where: str
    ) -> int | None:
        public = self._public.completed(signature)
        leaf = public.leaf(signature)
        if leaf is None:
            return None
        # One message under two counters or two randomisers is reuse as well.
        signed = hashlib.sha256(subject.encode() + signature + (counter or b"")).digest()
        self._uses[range(leaf, leaf + 1)].setdefault(signed, where)
        for leaves, part in upper_leaves(public, signature, leaf):
            self._uses[leaves].setdefault(hashlib.sha256(part).digest(), where)
        return leaf

    def _describe_unknown(self, leaf: int | None) -> str:
        if leaf is None:
            return "no log holds its signature"
        flag = option("--state", "states")
        text = f"no log shows leaf {leaf} taken for this image"
        for export, leaves in self._exported.items():
            if leaf in leaves and export not in self._importers:
                return f"{text}; it left with export {export}, so add that ledger with {flag}"
        if self._recovered:
            return (
                f"{text}; if it predates the recovery, add a backup of the old ledger with {flag}"
            )
        return text

    def _find(self, kind: str, text: str) -> None:
        self._findings.append(Finding(kind, text))


def _key_over(leaves: range) -> str:
    first, last = leaves.start, leaves.stop - 1
    return (
        f"leaf {first}" if first == last else f"the upper one-time key over leaves {first}-{last}"
    )


def _carried_hashes(store: Store) -> set[str]:
    """The hashes that carried entries had in earlier ledgers, each computed from record 1 on."""
    numbers: dict[str, int] = {}
    stretches: list[Stretch] = []
    for record in Scan(store):
        numbers[fingerprint(record.portable_entry())] = record.number
        with contextlib.suppress(*MALFORMED):
            stretches += filter(None, [stretch_of(record.entry)])
    reached = {store.key_id}
    for stretch in sorted(stretches, key=lambda each: each.number):
        entries: dict[str, Entry] = {}
        with contextlib.suppress(DamagedLedgerError), store.transaction(Access.READ) as table:
            for name, _, _ in stretch.links:
                if name in numbers and (found := table.record(numbers[name])):
                    entries[name] = found.portable_entry()
        if stretch.previous in reached:
            reached.update(stretch.hashes(entries.get))
    return reached - {store.key_id}
