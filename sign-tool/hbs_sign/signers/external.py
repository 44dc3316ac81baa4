"""What the signers that keep their own state share: the policy before, and the log after."""

from __future__ import annotations

import contextlib
import time
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..ledger.external import ExternalLog
from ..ledger.mirror import update_mirror
from ..ledger.signatures import request_details
from ..schemes import PublicKey, Signature, Tuning
from ..support.message import Message
from .signer import BuiltInSigner, Signer, gate_of
from .use import KeyUse

#: Has a message signed, and returns the answer as it came.
Ask = Callable[[bytes], bytes]


class ExternalSigner(BuiltInSigner):
    """Withholds a signature whose leaf its log has seen before."""

    def __init__(self, public: PublicKey, use: KeyUse) -> None:
        super().__init__(public)
        self._use = use

    @abstractmethod
    def connect(self) -> contextlib.AbstractContextManager[Ask]:
        """Do whatever can fail before a leaf is at stake."""

    def recall(self, log: ExternalLog, message: Message) -> SignResult | None:
        """An earlier answer that spares the signer a leaf."""
        return None

    def keep(self, message: Message, result: SignResult) -> None:
        """Store an answer for recall(), now that it may leave."""

    def turn(self, digest: bytes) -> str:
        """Requests with the same name wait for each other."""
        return digest.hex()[:16]

    def files(self) -> Sequence[Path]:
        with self._log() as log:
            return log.owned_paths

    def issue(self, message: Message, version: str | None = None) -> SignResult:
        return self.serve(SignRequest(message, version=version))

    def rehearse(self, request: SignRequest) -> tuple[str, ...]:
        gate, digest = gate_of(request, self._use.policy), request.message.sha256()
        with self._log() as log:
            if self.recall(log, request.message):
                return ()
            with self.connect():
                return tuple(
                    log.rehearse(gate, digest, release=self._use.release or request.release)
                )

    def serve(self, request: SignRequest) -> SignResult:
        message, digest = request.message, request.message.sha256()
        gate = gate_of(request, self._use.policy)
        with self._log() as log, log.turn(self.turn(digest)):
            if earlier := self.recall(log, message):
                return replace(earlier, reused=True)
            details = request_details(message, request.version, Tuning(), gate.release)
            with self.connect() as ask:
                warnings = log.admit(gate, digest, release=self._use.release or request.release)
                started = time.monotonic()
                result = self.accept(message, ask(b"".join(message.chunks())))
            signature = Signature(
                result.signature, result.counter, result.leaf, result.steps, message_digest=digest
            )
            warnings += log.record(signature, details | request.people, time.monotonic() - started)
            self.keep(message, result)
            warnings += update_mirror(log.store)
        return replace(result, warnings=(*result.warnings, *warnings))

    def _log(self) -> ExternalLog:
        return ExternalLog(self.public, self._use.state)


class LoggedSigner(ExternalSigner):
    """A release script's own Signer, with a log."""

    def __init__(self, inner: Signer, use: KeyUse) -> None:
        super().__init__(inner.public, use)
        self._inner, self.tuned = inner, inner.tuned

    def connect(self) -> contextlib.AbstractContextManager[Ask]:
        return contextlib.nullcontext(self._inner.sign)

    def files(self) -> Sequence[Path]:
        return [*super().files(), *self._inner.files()]

    def next_leaf(self, message: Message) -> int | None:
        return self._inner.next_leaf(message)
