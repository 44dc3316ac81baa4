"""Signing with a key in a PKCS#11 token."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import replace

from ..errors import InputError, KeyFileError
from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..keys.token import open_token
from ..ledger.external import ExternalLog
from ..ledger.status import low_warnings, with_leaves_ahead
from ..schemes import PublicKey
from ..support.address import KeyAddress
from ..support.arguments import asker_for
from ..support.inputs import MIB
from ..support.message import Message
from ..support.wording import option
from .external import Ask, ExternalSigner
from .use import KeyUse

# These mechanisms take the whole message in one call.
_MESSAGE_LIMIT = MIB


class TokenSigner(ExternalSigner):
    """The token draws the randomiser, so its signatures cannot be tuned."""

    def __init__(self, address: KeyAddress, public: PublicKey, use: KeyUse) -> None:
        if not public.type.complete:
            raise KeyFileError(
                f"{address} does not tell its lower levels; give its type with {option('--scheme')}"
            )
        super().__init__(public, use)
        pin = asker_for(address, use.passphrase)
        self._address, self._pin = address, pin and functools.cache(pin)
        if use.keep_open:
            with self.connect():
                pass

    @contextlib.contextmanager
    def connect(self) -> Iterator[Ask]:
        with open_token(self._address, self._pin) as token:
            private = token.private_key(self.public.type)
            yield functools.partial(token.sign, private, self.public.type)

    def turn(self, digest: bytes) -> str:
        """One at a time, since not every library keeps its state safe from a second process."""
        return "token"

    def recall(self, log: ExternalLog, message: Message) -> SignResult | None:
        with message.open() as stream:
            if stream.seek(0, 2) > _MESSAGE_LIMIT:
                raise InputError(f"a token signs at most {_MESSAGE_LIMIT // MIB} MiB; sign a hash")
        stored = log.stored(message.sha256())
        return self.accept(message, stored.data) if stored else None

    def serve(self, request: SignRequest) -> SignResult:
        result = super().serve(request)
        if result.leaf is None or result.reused:
            return result
        state = with_leaves_ahead(self.public, result.leaf)
        warnings = (*result.warnings, *low_warnings(state))
        return replace(result, remaining=state.free.count, warnings=warnings)
