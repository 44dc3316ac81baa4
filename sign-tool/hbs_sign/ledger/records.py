"""The records of a ledger. Each holds the whole state after it, and the hash of the one before."""

from __future__ import annotations

import hashlib
import hmac
import json
from dataclasses import dataclass, field, replace
from enum import Enum

from ..support.document import Fields, canonical, optional, typed
from ..support.ranges import Leaves
from . import host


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
class State:
    """Which leaves a ledger may still hand out, and what vouches for that."""

    ledger: str
    free: Leaves
    used: Leaves = field(default_factory=Leaves)
    standing: Standing = Standing.ACTIVE
    # Rises with each recovery, which disowns every copy of the ledger made before it.
    epoch: int = 0
    # Whether signers that have never seen this ledger may use it.
    shared: bool = False
    # What identifies a database's own copy of the ledger; a restored one differs.
    place: str = ""
    counter: Counter | None = None
    # Exports whose leaves are given up, but whose file may not have been written.
    unfinished: tuple[str, ...] = ()

    def to_json(self) -> Fields:
        return {
            **vars(self),
            "free": self.free.to_json(),
            "used": self.used.to_json(),
            "counter": self.counter and vars(self.counter),
        }

    @classmethod
    def from_json(cls, fields: Fields) -> State:
        counter = optional(fields["counter"], dict)
        return cls(
            ledger=typed(fields["ledger"], str),
            free=Leaves.from_json(fields["free"]),
            used=Leaves.from_json(fields["used"]),
            standing=Standing(fields["standing"]),
            epoch=typed(fields["epoch"], int),
            shared=typed(fields["shared"], bool),
            place=typed(fields["place"], str),
            counter=None
            if counter is None
            else Counter(typed(counter["index"], int), typed(counter["value"], int)),
            unfinished=tuple(typed(export, str) for export in fields["unfinished"]),
        )


@dataclass(frozen=True)
class Entry:
    """Something that happened to a key."""

    event: Event
    details: Fields = field(default_factory=dict)
    leaf: int | None = None
    # What the entry is looked up by: a message's SHA-256, or an export's identifier.
    subject: str | None = None
    signature: bytes = b""
    time: str = field(default_factory=host.timestamp)
    user: str = field(default_factory=host.user_name)
    host: str = field(default_factory=host.host_name)
    # The ledger that first recorded it, if it came here with a move.
    origin: str | None = None

    def to_json(self) -> Fields:
        """Everything but the signature."""
        return {name: value for name, value in vars(self).items() if name != "signature"}

    @classmethod
    def from_json(cls, fields: Fields, signature: bytes) -> Entry:
        return cls(
            event=Event(fields["event"]),
            details=typed(fields["details"], dict),
            leaf=optional(fields["leaf"], int),
            subject=optional(fields["subject"], str),
            signature=signature,
            time=typed(fields["time"], str),
            user=typed(fields["user"], str),
            host=typed(fields["host"], str),
            origin=optional(fields["origin"], str),
        )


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
        digest = _hash(body, entry.signature)
        return cls(number, previous, entry, state, body, digest, _seal(digest, log_key))

    @classmethod
    def parse(cls, body: str, signature: bytes, digest: str, seal: str) -> Record:
        """Raises KeyError, TypeError or ValueError if the record is damaged."""
        if digest != _hash(typed(body, str), signature):
            raise ValueError("wrong hash")
        fields = json.loads(body)
        return cls(
            typed(fields["number"], int),
            typed(fields["previous"], str),
            Entry.from_json(fields, signature),
            State.from_json(fields["state"]),
            body,
            digest,
            typed(seal, str),
        )

    def portable_entry(self) -> Entry:
        """The entry as it reads in any ledger that it is moved to."""
        return replace(self.entry, origin=self.entry.origin or self.state.ledger)

    def sealed_by(self, log_key: bytes) -> bool:
        """Whether a holder of the private key wrote this record, and so vouched for all before."""
        return hmac.compare_digest(self.seal.encode(), _seal(self.hash, log_key).encode())


def _hash(body: str, signature: bytes) -> str:
    return hashlib.sha256(hashlib.sha256(body.encode()).digest() + signature).hexdigest()


def _seal(digest: str, log_key: bytes) -> str:
    return hmac.new(log_key, digest.encode(), "sha256").hexdigest()
