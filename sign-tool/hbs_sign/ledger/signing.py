"""Signing with a key's ledger. _reserve() is the one function that hands out leaves to sign.

Leaves for another ledger or for a channel go out through exporting.py.
"""

from __future__ import annotations

import contextlib
import os
import time
from dataclasses import dataclass, replace

from ..errors import (
    ExhaustedError,
    InputError,
    PolicyError,
    SignToolError,
    StateError,
    VerificationError,
)
from ..keys.result import SignResult
from ..schemes import PrivateKey, Progress, Signature, Tuning, verifier
from ..support.document import Fields
from ..support.files import beside, discard
from ..support.locks import locked
from ..support.message import Message
from ..support.ranges import Leaves
from ..support.wording import option
from .mirror import update_mirror
from .openkey import OpenKey
from .records import Entry, Event, State
from .releasing import Gate
from .resuming import signature_by, unfinished_leaf
from .signatures import contradicts_upper_leaves, request_details, signed_entry, stored_signature
from .status import low_warnings, unprotected
from .stores.table import Table
from .transactions import Change, require_active
from .witnesses.witness import witness_path


@dataclass(frozen=True)
class _Request:
    message: Message
    digest: bytes
    tuning: Tuning
    version: str | None
    release: bool
    progress: Progress | None
    #: Who asked a signing server, and who approved. Empty for any other request.
    people: Fields
    gate: Gate

    def details(self) -> Fields:
        details = request_details(self.message, self.version, self.tuning, self.gate.release)
        return details | self.people


def sign(
    opened: OpenKey,
    message: Message,
    tuning: Tuning,
    *,
    version: str | None = None,
    release: bool = False,
    progress: Progress | None = None,
    people: Fields | None = None,
    gate: Gate | None = None,
) -> SignResult:
    """Sign `message`, or return its stored signature unless `tuning` asks for more.

    `version` and `people` go to the log. A release key makes a new signature only with `release`.
    Any number of threads and processes may sign with one key at once.
    """
    tuning.check(opened.key.public.type)
    gate = replace(gate or Gate(message), warns=opened.key.release)
    digest = message.sha256()
    request = _Request(message, digest, tuning, version, release, progress, people or {}, gate)
    result = _Steps(opened).run(request)
    return replace(result, warnings=(*result.warnings, *update_mirror(opened.ledger.store)))


def rehearse(opened: OpenKey, gate: Gate, tuning: Tuning, *, release: bool) -> list[str]:
    """Raise what sign() would before it takes a leaf, or return its warnings. Changes nothing."""
    tuning.check(opened.key.public.type)
    gate = replace(gate, warns=opened.key.release)
    request = _Request(gate.message, gate.message.sha256(), tuning, None, release, None, {}, gate)
    return _Steps(opened).rehearse(request)


def upcoming_leaf(
    opened: OpenKey, message: Message, tuning: Tuning, *, served: bool = False
) -> int | None:
    """The leaf that sign() would answer with, unless another signer comes first."""
    if not opened.key.public.type.stateful:
        return None
    with opened.ledger.reading() as view:
        require_active(view.state)
        digest = message.sha256()
        if stored := stored_signature(view.table, digest, tuning):
            return stored.leaf
        begun = unfinished_leaf(view, digest, tuning) if served else None
        return _next_leaf(view.state) if begun is None else begun


class _Steps:
    """The way from a request to a signature that is verified and logged."""

    def __init__(self, opened: OpenKey) -> None:
        self._opened = opened
        self._ledger = opened.ledger
        self.public = opened.key.public

    def run(self, request: _Request) -> SignResult:
        if not self.public.type.stateful:
            return self._sign_stateless(replace(request, tuning=Tuning()))
        # Parallel builds of one image wait for the first, and then share its leaf.
        with self._turn(request.digest.hex()[:16]):
            with self._ledger.reading() as view:
                state = view.state
                require_active(state)
                stored = stored_signature(view.table, request.digest, request.tuning)
                begun = _unfinished_leaf(view, request)
                if stored is None and begun is None:
                    request.gate.admit(view, request.digest)
            if stored is None:
                try:
                    return self._sign_anew(request, state, begun)
                except _SignedMeanwhileError as found:
                    stored, state = found.signature, found.state
        return self._result(request, self._verified(request, stored), state, reused=True)

    def rehearse(self, request: _Request) -> list[str]:
        stateful, warnings = self.public.type.stateful, []
        try:
            with self._ledger.reading() as view:
                require_active(view.state)
                if stored_signature(view.table, request.digest, request.tuning):
                    return []
                warnings = request.gate.admit(view, request.digest)[1]
                if stateful:
                    _next_leaf(view.state)
                    warnings += low_warnings(view.state)
                else:
                    self._signatures_left(view.table)
        except StateError as error:
            if stateful or request.gate.policy:
                raise
            warnings = [f"no policy was checked, and the signature would not be logged: {error}"]
        self._require_release(request)
        self._opened.private_key()
        return warnings

    def _sign_anew(self, request: _Request, state: State, begun: int | None) -> SignResult:
        # Whatever can fail or take long comes first, where it costs no leaf.
        self._require_release(request)
        low_warnings(state)
        details, private, expected = (
            request.details(),
            self._opened.private_key(),
            _next_leaf(state) if begun is None else begun,
        )
        with self._turn("tree"):
            private.prepare(expected, request.progress)

        leaf, warnings = self._reserve(request, details)
        try:
            entry, signature = self._compute(private, leaf, request, details)
            with self._ledger.changing(self._opened.log_key) as change:
                _yield_to_earlier(change, request, leaf)
                if contradicts_upper_leaves(change.table, self.public, signature.data, leaf):
                    discard(self._opened.cache)
                    raise StateError(
                        "a lower tree came out differently than before, so the signature was "
                        "withheld and the cache removed; test this machine's memory, then try again"
                    )
                change.append(entry)
        except _SignedMeanwhileError:
            raise
        except BaseException as error:
            self._log_failure(leaf, request.digest, error)
            raise
        result = self._result(request, signature, change.state, reused=False)
        return replace(result, warnings=(*warnings, *result.warnings))

    def _reserve(self, request: _Request, details: Fields) -> tuple[int, list[str]]:
        """Take the lowest free leaf, if the policy allows, and give any warnings with it.

        When this returns, the ledger and its witnesses know of the leaf and of the release.
        """
        with self._ledger.changing(self._opened.log_key) as change:
            state = change.state
            require_active(state)
            if request.people:
                if stored := stored_signature(change.table, request.digest, request.tuning):
                    raise _SignedMeanwhileError(stored, state)
                if (begun := _unfinished_leaf(change, request)) is not None:
                    return begun, []  # it was admitted when its leaf was taken
            state, warnings = request.gate.admit(change, request.digest)
            leaf = _next_leaf(state)
            taken = Leaves.span(leaf)
            change.append(
                Entry.now(Event.RESERVED, details, leaf, request.digest.hex()),
                replace(state, free=state.free - taken, used=state.used | taken),
            )
        return leaf, warnings

    def _compute(
        self, private: PrivateKey, leaf: int | None, request: _Request, details: Fields
    ) -> tuple[Entry, Signature]:
        started = time.monotonic()
        signature = private.sign(leaf, request.message, request.tuning, request.progress)
        if self.public.leaf(signature.data) != leaf:
            raise VerificationError("the signature was withheld: it is not by the reserved leaf")
        entry = signed_entry(signature, details, time.monotonic() - started)
        return entry, self._verified(request, signature)

    def _verified(self, request: _Request, signature: Signature) -> Signature:
        changed = InputError("the input changed while it was being signed")
        if signature.message_digest != request.digest:
            raise changed
        try:
            verifier.verify(self.public, request.message, signature.data, signature.counter)
        except VerificationError:
            if request.message.sha256() != request.digest:
                raise changed from None
            discard(self._opened.cache)
            raise VerificationError(
                "the bootloader's code refused the signature, so it was withheld and the cache "
                "removed; if this happens again, the key file or this machine is faulty"
            ) from None
        return signature

    def _log_failure(self, leaf: int, digest: bytes, error: BaseException) -> None:
        """Say why a leaf was lost, if the ledger can still be told."""
        reason = str(error) if isinstance(error, SignToolError) else type(error).__name__
        with (
            contextlib.suppress(SignToolError),
            self._ledger.changing(self._opened.log_key) as change,
        ):
            change.append(Entry.now(Event.FAILED, {"reason": reason}, leaf, digest.hex()))

    def _sign_stateless(self, request: _Request) -> SignResult:
        """A recovery key must sign when all state is lost, so its ledger is only a log."""
        stored = None
        with contextlib.suppress(StateError), self._ledger.reading() as view:
            require_active(view.state)
            stored = stored_signature(view.table, request.digest, request.tuning)
            request.gate.admit(view, request.digest)
            if not stored:
                self._signatures_left(view.table)
        if stored:
            return self._result(request, self._verified(request, stored), None, reused=True)
        self._require_release(request)
        entry, signature = self._compute(
            self._opened.private_key(), None, request, request.details()
        )
        result = self._result(request, signature, None, reused=False)
        try:
            with self._ledger.starting(self._opened.log_key) as change:
                # No leaf is at stake, so here the policy may still withhold the signature.
                new = None if change.head else State.new(os.urandom(16).hex(), Leaves())
                state, warnings = request.gate.admit(change, request.digest, new)
                left = self._signatures_left(change.table)
                change.append(entry, state)
            result = replace(result, remaining=left)
        except StateError as error:
            if request.gate.policy:
                raise
            warnings = [f"the signature was not logged: {error}"]
        return replace(result, warnings=(*result.warnings, *warnings))

    def _signatures_left(self, table: Table) -> int | None:
        """After one more, by the log of a stateless key. None if its type has no limit."""
        limit = self.public.type.signature_limit
        if limit is None:
            return None
        if (used := table.count_signed()) >= limit:
            raise ExhaustedError(
                f"the key has made the {limit:,} signatures that are safe with {self.public.type}; "
                "use the next key"
            )
        return limit - used - 1

    def _require_release(self, request: _Request) -> None:
        if self._opened.key.release and not request.release:
            raise PolicyError(
                f"{self._opened.path} is a release key, and this would take a new signature; "
                f"pass {option('--release')} for a release, or build with a development key"
            )

    def _result(
        self, request: _Request, signature: Signature, state: State | None, *, reused: bool
    ) -> SignResult:
        """`state` is None for a stateless key."""
        result = replace(SignResult.of(self.public, request.message, signature), reused=reused)
        key = self._opened.key
        if key.release and not (key.secret.encrypted or reused or request.people):
            result = replace(result, warnings=(*result.warnings, unprotected(self._opened.named)))
        if state is None:
            return result
        warnings = self._ledger.check_locking() + low_warnings(state)
        return replace(result, remaining=state.free.count, warnings=(*result.warnings, *warnings))

    def _turn(self, work: str) -> contextlib.AbstractContextManager[None]:
        """Keep this user's signers from doing the same work at once. Safety does not need it."""
        return locked(beside(witness_path(self._opened.key.id), f".{work}.lock"), required=False)


class _SignedMeanwhileError(Exception):
    """Another server has answered the same request, and its signature is the one to hand out."""

    def __init__(self, signature: Signature, state: State) -> None:
        self.signature, self.state = signature, state


def _unfinished_leaf(view: Change, request: _Request) -> int | None:
    return unfinished_leaf(view, request.digest, request.tuning) if request.people else None


def _yield_to_earlier(change: Change, request: _Request, leaf: int) -> None:
    """Several servers may be at work on one leaf. Only the first signature to be logged leaves."""
    if request.people and (earlier := signature_by(change.table, request.digest, leaf)):
        raise _SignedMeanwhileError(earlier, change.state)


def _next_leaf(state: State) -> int:
    if not state.free:
        raise ExhaustedError(
            "the key is exhausted: no leaf is left; merge a reserve, or use the next key"
        )
    return state.free.first
