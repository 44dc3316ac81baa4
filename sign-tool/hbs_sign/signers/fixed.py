"""Handing over a signature that was made elsewhere, if it is valid."""

from __future__ import annotations

from pathlib import Path

from ..keys import detached
from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..schemes import PublicKey, Signature
from ..support.inputs import read_limited
from ..support.message import Message
from .signer import BuiltInSigner


class FixedSigner(BuiltInSigner):
    def __init__(self, public: PublicKey, path: Path) -> None:
        super().__init__(public)
        self._name = f"the signature {path}"
        self._data = read_limited(path)

    def blank(self, message: Message) -> Signature:
        return detached.verified(self.public, message, self._data, self._name)

    def next_leaf(self, message: Message) -> int | None:
        return self.blank(message).leaf

    def rehearse(self, request: SignRequest) -> tuple[str, ...]:
        return ()

    def issue(self, message: Message, version: str | None = None) -> SignResult:
        return SignResult.of(self.public, message, self.blank(message))
