"""Signing with another tool's stateless key. It has no leaves to account for, and gets no log."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..keys.anykey import HashBasedKey
from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..schemes import PrivateKey, Progress, Tuning, verifier
from ..support.message import Message
from .signer import BuiltInSigner


class StatelessSigner(BuiltInSigner):
    def __init__(self, key: HashBasedKey, progress: Progress | None) -> None:
        assert key.secret is not None and not key.public.type.stateful
        super().__init__(key.public)
        self._path = Path(key.path)
        self._private = PrivateKey(key.public, key.secret)
        self._progress = progress

    def files(self) -> Sequence[Path]:
        return [self._path]

    def rehearse(self, request: SignRequest) -> tuple[str, ...]:
        return ()

    def issue(self, message: Message, version: str | None = None) -> SignResult:
        signature = self._private.sign(None, message, Tuning(), self._progress)
        verifier.verify(self.public, message, signature.data)
        return SignResult.of(self.public, message, signature)
