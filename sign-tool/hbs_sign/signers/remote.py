"""Having a signing server sign. It gets the bytes themselves, and its answer is verified here."""

from __future__ import annotations

import base64
from dataclasses import replace
from typing import Any

from ..errors import InputError, SignerError, UsageError
from ..image.release import release_of
from ..keys.protocol import Answer, Kind, NextLeaf
from ..keys.release import BOOTLOADER
from ..keys.remote import ServerKey
from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..schemes import Tuning
from ..support.address import KeyAddress
from ..support.message import Message
from ..support.trust_label import is_list_message
from ..support.wording import option, printable
from .signer import BuiltInSigner


class RemoteSigner(BuiltInSigner):
    def __init__(self, address: KeyAddress, tuning: Tuning, release: bool) -> None:
        if tuning.device != "cpu":
            raise UsageError(
                f"{option('--tune-device', 'tuning')} does not apply to {address}: the server tunes"
            )
        self._address = address
        self._server = ServerKey(address)
        public, described = self._server.describe()
        super().__init__(public)
        self._max_size = described.max_size
        self._tuning = tuning if public.type.tunable else Tuning()
        self._tuning.check(public.type)
        self.tuned = self._tuning.enabled
        self._release = release

    def next_leaf(self, message: Message) -> int | None:
        query = _tuning_query(self._tuning)
        return self._server.ask(NextLeaf, "/next-leaf", query, self._read(message)).leaf

    def issue(self, message: Message, version: str | None = None) -> SignResult:
        return self.serve(SignRequest(message, version=version))

    def serve(self, request: SignRequest) -> SignResult:
        answer = self._ask(request, dry_run=False)
        try:
            signature = base64.b64decode(answer.signature or "", validate=True)
        except ValueError:
            raise SignerError(f"the answer of {self._address} is not a signature") from None
        return replace(
            self.accept(request.message, signature),
            remaining=answer.remaining,
            reused=answer.reused,
            untuned_steps=answer.untuned_steps,
            warnings=tuple(map(printable, answer.warnings)),
        )

    def rehearse(self, request: SignRequest) -> tuple[str, ...]:
        return tuple(map(printable, self._ask(request, dry_run=True).warnings))

    def _ask(self, request: SignRequest, dry_run: bool) -> Answer:
        body = self._read(request.message if request.hashed is None else Message(request.hashed))
        kind: Kind = "trust" if is_list_message(body) else "file"
        if request.hashed:
            kind = "bootloader" if release_of(body).role == BOOTLOADER else "image"
        tuning = request.tuning or self._tuning
        query = {
            **_tuning_query(tuning),
            "release": self._release or request.release or None,
            "image_name": request.image_name,
            "dry_run": dry_run or None,
        }
        return self._server.ask(Answer, f"/sign/{kind}", query, body, tuning.seconds or 0)

    def _read(self, message: Message) -> bytes:
        with message.open() as stream:
            body = stream.read(self._max_size + 1)
        if len(body) > self._max_size:
            raise InputError(f"{self._address} signs at most {self._max_size} bytes (max_size)")
        return body


def _tuning_query(tuning: Tuning) -> dict[str, Any]:
    return {"tune": tuning.bits, "tune_time": tuning.seconds, "tune_steps": tuning.target_steps}
