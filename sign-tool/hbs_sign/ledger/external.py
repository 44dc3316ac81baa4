"""The log of a signer that chooses its leaves itself, such as a token.

It hands out nothing, so it can only refuse what it has seen before. That makes it safe to lose or
to restore: it goes on from whatever it and its witness still know, and needs no recovery.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import PolicyError, RollbackError
from ..keys.keyfile import KeyFile, log_key_of
from ..schemes import PublicKey, Signature, Tuning
from ..support.arguments import StrPath
from ..support.document import Fields
from ..support.files import beside
from ..support.locks import locked
from ..support.ranges import Leaves
from ..support.wording import option
from . import host
from .policy import combined
from .records import Entry, Event, Record, State
from .releasing import Gate, rules_of
from .signatures import contradicts_upper_leaves, signed_entry, stored_signature
from .stores.store import STATE_VARIABLE, Store, open_store
from .stores.table import ForeignLedgerError
from .transactions import Change, Ledger, read_head
from .witnesses.witness import witness_path


def external_witness(public: PublicKey) -> str:
    """Apart from the key file's witness, since the signer may be a sign-tool with that file."""
    return f"{public.hash.hex()}.external"


def default_log(public: PublicKey) -> Path:
    return host.state_folder() / f"{public.hash.hex()}.log"


def is_external(head: Record, public: PublicKey) -> bool:
    """Whether a record is from such a log, whose seals anyone can make."""
    return head.sealed_by(log_key_of(public.raw))


class ExternalLog:
    """Use it as a context manager. It begins with its first entry."""

    def __init__(self, public: PublicKey, state: StrPath | None) -> None:
        self.public, self.warnings = public, list[str]()
        self._log_key = log_key_of(public.raw)
        self.store = self._open(state or os.environ.get(STATE_VARIABLE))
        # The development mark makes untrusted locks a warning. Here they cannot cause a reuse.
        key = KeyFile(public, development=True)
        self._ledger = Ledger(self.store, key, default_log(public), external_witness(public))

    def _open(self, state: StrPath | None) -> Store:
        default, key_id = default_log(self.public), self.public.hash.hex()
        if state:
            store = open_store(default, key_id, state)
            try:
                head = read_head(store)
                if head is None or is_external(head, self.public):
                    return store
                # It is the key file's own ledger, which the signer keeps itself.
            except ForeignLedgerError:
                self.warnings.append(f"{store.location} is another key's, so the log is {default}")
            store.close()
        return open_store(default, key_id, default)

    def __enter__(self) -> ExternalLog:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    @property
    def owned_paths(self) -> tuple[Path, ...]:
        return (*self.store.paths, witness_path(external_witness(self.public)))

    def turn(self, work: str) -> contextlib.AbstractContextManager[None]:
        """Keep this user's signers from doing the same work at once."""
        return locked(beside(default_log(self.public), f".{work}.lock"), required=False)

    @contextlib.contextmanager
    def changing(self, *, release: bool = False) -> Iterator[Change]:
        """`release` marks the key as a release key, if the log begins here."""
        with self.turn("change"), self._ledger.starting(self._log_key) as change:
            state = self._state(change)
            if change.head is None:
                details = {"type": self.public.type.name, "external": True, "release": release}
                change.append(Entry.now(Event.CREATED, details), state)
            elif state != change.state:
                change.append(Entry.now(Event.RECOVERED, {"method": "witness"}), state)
            yield change

    def stored(self, digest: bytes) -> Signature | None:
        return self._ledger.survey(
            self._log_key,
            lambda view: stored_signature(view.table, digest, Tuning()),
            even_if_damaged=False,
        )

    def rehearse(self, gate: Gate, digest: bytes, *, release: bool) -> list[str]:
        return self._ledger.survey(
            self._log_key,
            lambda view: self._judge(view, gate, digest, release)[1],
            even_if_damaged=False,
        )

    def admit(self, gate: Gate, digest: bytes, *, release: bool) -> list[str]:
        """Hold a request to the policy, and note its release, before the signer is asked."""
        with self.changing() as change:
            state, warnings = self._judge(change, gate, digest, release)
            if state != change.state:
                change.append(Entry.now(Event.SEALED, subject=digest.hex()), state)
        return [*self.warnings, *self._ledger.check_locking(), *warnings]

    def record(self, signature: Signature, details: Fields, seconds: float) -> list[str]:
        """Log a valid signature and return warnings, or raise RollbackError to withhold it."""
        leaf, subject = signature.leaf, signature.message_digest.hex()
        with self.changing() as change:
            state, earlier = change.state, change.table.about(subject, Event.SIGNED)
            if any(record.entry.signature == signature.data for record in earlier):
                return []
            reuse = self._reuse(change, signature)
            if reuse:
                change.append(Entry.now(Event.FAILED, {**details, "reason": reuse}, leaf, subject))
            else:
                used = state.used if leaf is None else state.used | Leaves.span(leaf)
                change.append(signed_entry(signature, details, seconds), replace(state, used=used))
        highest = state.used.highest(1).first if state.used else -1
        if reuse:
            raise RollbackError(
                f"{reuse}; the signer was restored or copied, and must not sign again until its "
                f"state is past leaf {highest} and any that it used without this log"
            )
        if leaf is not None and leaf < highest:
            return [f"the signer went back from leaf {highest} to {leaf}; was it restored?"]
        return []

    def _reuse(self, view: Change, signature: Signature) -> str | None:
        leaf, public = signature.leaf, self.public.completed(signature.data)
        if leaf is None:
            return None
        if leaf in view.state.used:
            return f"the signature was withheld, because leaf {leaf} has signed before"
        if contradicts_upper_leaves(view.table, public, signature.data, leaf):
            return "the signature was withheld, because an upper leaf has signed another tree"
        return None

    def _judge(
        self, view: Change, gate: Gate, digest: bytes, release: bool
    ) -> tuple[State, list[str]]:
        marked = is_marked_for_release(view)
        judged = replace(gate, warns=release or marked).admit(view, digest, self._state(view))
        if marked and not release:
            raise PolicyError(
                f"this is a release key, and this would take a new signature; pass "
                f"{option('--release')} for a release, or build with a development key"
            )
        return judged

    def _state(self, view: Change) -> State:
        """The log's state, with what the witness has seen beyond it, here or in another log."""
        state = view.state if view.head else State.new(os.urandom(16).hex(), Leaves(), shared=True)
        state = replace(state, used=state.used | view.witness.used)
        seen = next(reversed(view.witness.ledgers.values()), None)
        if seen and seen.state.rules and not (view.head and view.holds(seen)):
            return replace(state, rules=combined([seen.state.rules, rules_of(view, wanted=False)]))
        return state


def is_marked_for_release(view: Change) -> bool:
    first = view.table.record(1)
    return bool(first and first.entry.details.get("release"))
