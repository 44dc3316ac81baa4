"""The records of a ledger. Each holds the whole state after it, and the hash of the one before."""

from __future__ import annotations

import hashlib
import hmac
import json
from dataclasses import dataclass, field, replace
from enum import Enum

from ..support.document import Fields, canonical, validated
from ..support.ranges import Leaves
from ..support.wording import option
from . import host
from .policy import Rules

#: The subject of a SEALED entry that changes the policy. Release 0.1.0 reads no new event.
POLICY_SUBJECT = "policy"


class Event(str, Enum):
    CREATED = "created"
    RESERVED = "reserved"
    SIGNED = "signed"
    FAILED = "failed"
    EXPORTED = "exported"
    RESUMED = "resumed"
    SEALED = "sealed"
    DELIVERED = "delivered"
    IMPORTED = "imported"
    RECOVERED = "recovered"
    RETIRED = "retired"


class Standing(str, Enum):
    ACTIVE = "active"
    MOVED = "moved"
    RETIRED = "retired"


@dataclass(frozen=True)
class Counter:
    """A TPM counter, and the value that it has while the ledger is current."""

    index: int
    value: int


@dataclass(frozen=True)
class Keeper:
    """The one witness that vouches for a ledger, which a recovery by someone else must tell."""

    witness: str
    #: As user@host.
    user: str


@dataclass(frozen=True)
class Pending:
    """An unfinished export. The witness has this too, so it can be resumed without the log."""

    kind: str
    leaves: Leaves
    name: str | None
    #: Where it was being written. None if a lost part of the ledger may have written it anywhere.
    file: str | None
    #: Whether it is certain that no file of it has ever existed.
    absent: bool = False
    #: The SHA-256 of a channel's prefix, once that has been computed.
    prefix: str | None = None


@dataclass(frozen=True)
class State:
    """Which leaves a ledger may still hand out, and what vouches for that."""

    ledger: str
    free: Leaves
    used: Leaves
    standing: Standing
    # Rises with each recovery, which disowns every copy of the ledger made before it.
    epoch: int
    # Whether signers that have never seen this ledger may use it.
    shared: bool
    # What identifies a database's own copy of the ledger; a restored one differs.
    place: str
    counter: Counter | None
    # Exports whose leaves are given up, but whose file may not have been written.
    unfinished: tuple[str, ...]
    # Release 0.1.0 does not write the rest. A ledger gains it with its next record.
    pending: dict[str, Pending] = field(default_factory=dict)
    keeper: Keeper | None = None
    # What identifies the base backup that the server was last started from; empty if none.
    backup: str | None = None
    # Only a release key and a key with a policy keep these.
    rules: Rules | None = None

    @classmethod
    def new(
        cls, ledger: str, free: Leaves, *, shared: bool = False, counter: Counter | None = None
    ) -> State:
        return cls(ledger, free, Leaves(), Standing.ACTIVE, 0, shared, "", counter, ())

    def with_export(self, export: str, pending: Pending | None) -> State:
        """This state with an export unfinished as described, or with None, finished."""
        others = tuple(other for other in self.unfinished if other != export)
        described = {name: each for name, each in self.pending.items() if name != export}
        if pending is None:
            return replace(self, unfinished=others, pending=described)
        return replace(self, unfinished=(*others, export), pending={**described, export: pending})

    def unfinished_warnings(self) -> list[str]:
        return [
            f"export {export} was interrupted; unless its file was written, repeat it with "
            f"{option('--resume')}"
            for export in self.unfinished
        ]

    def to_json(self) -> Fields:
        return {
            **{name: value for name, value in vars(self).items() if name != "rules"},
            **({"rules": self.rules.to_json()} if self.rules else {}),
            "pending": {
                name: {**vars(each), "leaves": each.leaves.to_json()}
                for name, each in self.pending.items()
            },
            "keeper": self.keeper and vars(self.keeper),
            "free": self.free.to_json(),
            "used": self.used.to_json(),
            "counter": self.counter and vars(self.counter),
        }


@dataclass(frozen=True)
class Entry:
    """Something that happened to a key."""

    event: Event
    details: Fields
    leaf: int | None
    # What the entry is looked up by: a message's SHA-256, or an export's identifier.
    subject: str | None
    signature: bytes
    time: str
    user: str
    host: str
    # The ledger that first recorded it, if it came here with a move.
    origin: str | None

    @classmethod
    def now(
        cls,
        event: Event,
        details: Fields | None = None,
        leaf: int | None = None,
        subject: str | None = None,
        signature: bytes = b"",
    ) -> Entry:
        """An entry made by this user, on this machine, at this time."""
        who = (host.timestamp(), host.user_name(), host.host_name())
        return cls(event, details or {}, leaf, subject, signature, *who, origin=None)

    def to_json(self) -> Fields:
        """Everything but the signature."""
        return {name: value for name, value in vars(self).items() if name != "signature"}

    @classmethod
    def from_json(cls, fields: Fields, signature: bytes) -> Entry:
        return validated({**fields, "signature": signature}, cls)


@dataclass(frozen=True)
class Record:
    """An entry at its place in the log."""

    number: int
    previous: str
    entry: Entry
    state: State
    body: str
    hash: str
    seal: str

    @classmethod
    def make(cls, number: int, previous: str, entry: Entry, state: State, log_key: bytes) -> Record:
        body = canonical(
            {"number": number, "previous": previous, "state": state.to_json(), **entry.to_json()}
        )
        digest = record_hash(body, entry.signature)
        return cls(number, previous, entry, state, body, digest, _seal(digest, log_key))

    @classmethod
    def parse(cls, body: str, signature: bytes, digest: str, seal: str) -> Record:
        """Raises KeyError, TypeError or ValueError if the record is damaged."""
        if digest != record_hash(validated(body, str), signature):
            raise ValueError("wrong hash")
        fields = json.loads(body)
        entry = Entry.from_json(fields, signature)
        return validated(
            {**fields, "entry": entry, "body": body, "hash": digest, "seal": seal}, cls
        )

    def portable_entry(self) -> Entry:
        """The entry as it reads in any ledger that it is moved to."""
        return replace(self.entry, origin=self.entry.origin or self.state.ledger)

    def sealed_by(self, log_key: bytes) -> bool:
        """Whether a holder of the private key wrote this record, and so vouched for all before."""
        return hmac.compare_digest(self.seal.encode(), _seal(self.hash, log_key).encode())


def record_hash(body: str, signature: bytes) -> str:
    return hashlib.sha256(hashlib.sha256(body.encode()).digest() + signature).hexdigest()


def _seal(digest: str, log_key: bytes) -> str:
    return hmac.new(log_key, digest.encode(), "sha256").hexdigest()
