"""Checking logs and released images against each other. The public key is enough."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import AuditError, InputError, UsageError, VerificationError
from ..image import read_signed
from ..keys.anykey import load_public
from ..keys.keyfile import is_key_file, log_key_of, read_key
from ..ledger.log import open_logs
from ..ledger.records import Event, Record
from ..ledger.signatures import signature_of, upper_leaves
from ..ledger.stores.store import STATE_VARIABLE, Store
from ..ledger.stores.table import DamagedLedgerError, MissingLedgerError
from ..ledger.transactions import read_log
from ..ledger.witnesses.witness import Witness, open_witness, witness_path
from ..schemes import PublicKey, verifier
from ..support.arguments import Passphrase, StrPath, asker
from ..support.document import MALFORMED
from ..support.message import Message
from ..support.ranges import Leaves
from ..support.wording import option


@dataclass(frozen=True)
class Finding:
    #: tampering, rollback, reuse, unknown or invalid.
    kind: str
    text: str


@dataclass(frozen=True)
class LogSummary:
    ledger: str
    records: int
    head: str | None
    #: Whether the private key vouched for the log, beyond its hash chain.
    sealed: bool


@dataclass
class AuditReport:
    logs: list[LogSummary] = field(default_factory=list)
    images: int = 0
    findings: list[Finding] = field(default_factory=list)


class AuditFailedError(AuditError):
    """An audit has findings. The whole report comes with them."""

    def __init__(self, report: AuditReport) -> None:
        counts = Counter(finding.kind for finding in report.findings)
        found = ", ".join(f"{count} {kind}" for kind, count in sorted(counts.items()))
        super().__init__(f"the audit failed, with these findings: {found}")
        self.report = report


class Audit:
    """Add the logs, then the images, then finish()."""

    def __init__(self, public: PublicKey) -> None:
        self._public = public
        self._report = AuditReport()
        # For each one-time key: what it signed, and where that was first seen.
        self._uses: dict[str, dict[bytes, str]] = defaultdict(dict)
        self._logged: set[tuple[int | None, str | None]] = set()
        self._reservations: dict[int, dict[tuple[str | None, ...], str]] = defaultdict(dict)
        self._importers: dict[str, set[str | None]] = defaultdict(set)
        self._exported: dict[str, Leaves] = {}
        self._hashes: set[str] = set()
        self._recovered = False

    def add_log(self, store: Store, log_key: bytes | None, witness: Witness | None) -> None:
        last = None
        try:
            for last in read_log(store):
                self._add_record(last, f"record {last.number} of {store.location}")
        except DamagedLedgerError as error:
            self._find("tampering", f"{store.location}: {error.fault}")
            last = None
        if last and log_key and not last.sealed_by(log_key):
            self._find("tampering", f"{store.location} was rewritten without the private key")
        seen = witness.ledgers.get(last.state.ledger) if witness and last else None
        if seen and seen.number and seen.hash not in self._hashes:
            self._find(
                "rollback", f"{store.location} lacks record {seen.number}, which the witness saw"
            )
        number, head = (last.number, last.hash) if last else (0, None)
        self._report.logs.append(LogSummary(store.location, number, head, log_key is not None))

    def add_image(self, path: Path) -> None:
        self._report.images += 1
        try:
            image = read_signed(path)
            if image.key_hash != self._public.hash:
                raise VerificationError("it is not signed with this key")
            if not (image.encrypted or image.matches_digest):
                raise VerificationError("its content does not match its hash")
            verifier.verify(self._public, Message(image.digest), image.signature, image.counter)
        except (InputError, VerificationError) as error:
            self._find("invalid", str(error) if str(path) in str(error) else f"{path}: {error}")
            return
        subject = hashlib.sha256(image.digest).hexdigest()
        leaf = self._add_use(subject, image.signature, image.counter, str(path))
        if self._report.logs and (leaf, subject) not in self._logged:
            self._find("unknown", f"{path}: {self._describe_unknown(leaf)}")

    def finish(self, heads: Iterable[str] = ()) -> AuditReport:
        """`heads` are record hashes noted earlier, which the logs must still hold."""
        for head in heads:
            if head.strip().lower() not in self._hashes:
                self._find("tampering", f"no log holds the record {head}")
        reused = {name: list(uses.values()) for name, uses in self._uses.items() if len(uses) > 1}
        for leaf, places in self._reservations.items():
            if len(places) > 1:
                reused.setdefault(f"leaf {leaf}", list(places.values()))
        for name, where in reused.items():
            self._find("reuse", f"{name} was used more than once: {'; '.join(where)}")
        for export, importers in self._importers.items():
            if len(importers) > 1:
                self._find("reuse", f"export {export} was imported by {len(importers)} ledgers")
        return self._report

    def _add_record(self, record: Record, where: str) -> None:
        entry = record.portable_entry()
        self._hashes.add(record.hash)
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

    def _add_use(
        self, subject: str, signature: bytes, counter: bytes | None, where: str
    ) -> int | None:
        public = self._public.completed(signature)
        leaf = public.leaf(signature)
        if leaf is None:
            return None
        # One message under two counters or two randomisers is reuse as well.
        signed = hashlib.sha256(subject.encode() + signature + (counter or b"")).digest()
        self._uses[f"leaf {leaf}"].setdefault(signed, where)
        for leaves, part in upper_leaves(public, signature, leaf):
            name = f"the upper one-time key over leaves {leaves.start}-{leaves.stop - 1}"
            self._uses[name].setdefault(hashlib.sha256(part).digest(), where)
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
        self._report.findings.append(Finding(kind, text))


def audit_releases(
    key: StrPath,
    images: Sequence[StrPath] = (),
    *,
    states: Sequence[StrPath] = (),
    heads: Sequence[str] = (),
    scheme: str | None = None,
    passphrase: Passphrase | None = None,
) -> AuditReport:
    """Check a key's logs and released images, and raise AuditFailedError at any finding.

    The public key is enough. A private key adds the seals and this user's witness.
    """
    key, ask = Path(key), asker(passphrase)
    public = load_public(key, scheme)
    if not states and os.environ.get(STATE_VARIABLE):
        states = [os.environ[STATE_VARIABLE]]
    private = read_key(key) if is_key_file(key) else None
    if not (private or states or images):
        flag = option("--state", "states")
        raise UsageError(f"with a public key, name a ledger with {flag}, or some images")
    log_key, witness = None, None
    if private and not private.secret.encrypted:
        log_key = log_key_of(private.unlock(None))
    elif private and ask:
        log_key = log_key_of(private.unlock(ask()))
    if private and witness_path(private.id).exists():
        # Read before the logs, so that a signer at work cannot put it ahead of them.
        with open_witness(private.id) as witness:
            pass

    audit = Audit(public)
    # A stateless key may have been taken here without its log.
    optional = [MissingLedgerError] if images and not (states or public.type.stateful) else []
    with contextlib.suppress(*optional), open_logs(key, public, states) as stores:
        for store in stores:
            own = private is not None and store.key_id == private.id
            audit.add_log(store, log_key if own else None, witness if own else None)
    for image in images:
        audit.add_image(Path(image))
    report = audit.finish(heads)
    if report.findings:
        raise AuditFailedError(report)
    return report
