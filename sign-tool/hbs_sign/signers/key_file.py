"""Signing with a private key file, whose ledger accounts for each leaf."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..errors import UsageError
from ..keys.anykey import HashBasedKey, require_private
from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..ledger import signing
from ..ledger.keptkey import KeptKey
from ..ledger.openkey import OpenKey
from ..ledger.stores.store import refuse_state
from ..ledger.watching import witness_head
from ..schemes import Tuning
from ..support.address import KeyAddress
from ..support.arguments import asker_for
from ..support.message import Message
from .signer import BuiltInSigner, Signer, gate_of
from .stateless import StatelessSigner
from .use import KeyUse as KeyUse


class KeyFileSigner(BuiltInSigner):
    def __init__(self, key: HashBasedKey, use: KeyUse) -> None:
        super().__init__(key.public)
        self._path = Path(key.path)
        self._use = use
        self._tuning = use.tuning if key.public.type.tunable else Tuning()
        self._tuning.check(key.public.type)
        self.tuned = self._tuning.enabled
        self._kept: OpenKey | None = None
        if use.keep_open:
            self._kept = self._open_anew(KeptKey)
            self._kept.private_key()

    def files(self) -> Sequence[Path]:
        with self._open() as key:
            return key.owned_paths

    def next_leaf(self, message: Message, tuning: Tuning | None = None) -> int | None:
        with self._open() as key:
            served = self._use.keep_open
            return signing.upcoming_leaf(key, message, tuning or self._tuning, served=served)

    def issue(self, message: Message, version: str | None = None) -> SignResult:
        return self.serve(SignRequest(message, version=version))

    def serve(self, request: SignRequest) -> SignResult:
        use = self._use
        with self._open() as key:
            return signing.sign(
                key,
                request.message,
                request.tuning or self._tuning,
                version=request.version,
                people=request.people,
                gate=gate_of(request, use.policy),
                release=use.release or request.release,
                progress=use.progress,
            )

    def rehearse(self, request: SignRequest) -> tuple[str, ...]:
        gate, tuning = gate_of(request, self._use.policy), request.tuning or self._tuning
        release = self._use.release or request.release
        with self._open() as key:
            return tuple(signing.rehearse(key, gate, tuning, release=release))

    def witness(self) -> None:
        """Check the ledger, and have the witness remember what other signers have added."""
        with self._open() as key:
            witness_head(key)

    def _open(self) -> OpenKey:
        return self._kept or self._open_anew(OpenKey)

    def _open_anew(self, kind: type[OpenKey]) -> OpenKey:
        passphrase = asker_for(self._path, self._use.passphrase)
        return kind(self._path, passphrase=passphrase, state=self._use.state)


def signer_of(key: HashBasedKey, use: KeyUse) -> Signer:
    """The signer that the form of a private key calls for."""
    require_private(key)
    if isinstance(key.path, KeyAddress) and key.path.is_remote:
        from .remote import RemoteSigner  # an optional extra

        refuse_state(key.path, use.state)
        return RemoteSigner(key.path, use.tuning, use.release)
    if isinstance(key.path, KeyAddress) and not key.path.is_remote:
        from .token import TokenSigner

        return TokenSigner(key.path, key.public, use)
    if key.secret is not None:
        if use.policy:
            raise UsageError(f"{key.path} is another tool's key, with no ledger for a policy")
        return StatelessSigner(key, use.progress)
    return KeyFileSigner(key, use)
