"""The interface of whatever makes a signature."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ..errors import InputError, KeyFileError, SignerError, VerificationError
from ..image.release import release_of
from ..keys import detached
from ..keys.pubkey import decode_public, encode_public
from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..ledger.policy import Policy
from ..ledger.releasing import Gate
from ..schemes import PublicKey, Signature
from ..schemes.tuning import COUNTER_SIZE
from ..support.message import Message


class Signer(ABC):
    """Turns bytes into their hash-based signature, and answers for using each leaf only once.

    A subclass defines public_key() and sign(). The other members are for the operations.
    """

    #: Whether sign() appends a counter, for which the image then needs room.
    tuned = False

    @abstractmethod
    def public_key(self) -> bytes:
        """The public key, in any form that a key file may have."""

    @abstractmethod
    def sign(self, message: bytes) -> bytes:
        """The signature of `message`, followed by the counter if it is tuned."""

    @cached_property
    def public(self) -> PublicKey:
        key = decode_public(self.public_key(), "the signer's public key")
        if key is None:
            raise KeyFileError("the signer's public key is not a hash-based one")
        return key

    def files(self) -> Sequence[Path]:
        """The files that the signer depends on, which no output may replace."""
        return ()

    def blank(self, message: Message) -> Signature:
        """A signature of the size that signing will give, at no cost."""
        return blank_signature(self.public, self.tuned)

    def next_leaf(self, message: Message) -> int | None:
        """The leaf that would sign `message` now, if that can be told at no cost."""
        return None

    def rehearse(self, request: SignRequest) -> tuple[str, ...]:
        """Raise what serve() would before it signs, or give its warnings, at no cost."""
        return ("the signer was not asked, so nothing shows that it would sign",)

    def serve(self, request: SignRequest) -> SignResult:
        """What the operations call. A signer that needs more than the message overrides it."""
        return self.issue(request.message, request.version)

    def issue(self, message: Message, version: str | None = None) -> SignResult:
        """Sign and verify. `version` is that of the image, for a signer that keeps a log."""
        return self.accept(message, self.sign(b"".join(message.chunks())))

    def accept(self, message: Message, answer: bytes) -> SignResult:
        try:
            signature = detached.verified(self.public, message, answer, "the signer's answer")
        except VerificationError as error:
            raise SignerError(str(error)) from None
        return SignResult.of(self.public, message, signature)


class BuiltInSigner(Signer):
    """A signer that has read its key already, and whose issue() does the work."""

    def __init__(self, public: PublicKey) -> None:
        self.public = public

    def public_key(self) -> bytes:
        return encode_public(self.public, "pem")

    def sign(self, message: bytes) -> bytes:
        return self.issue(Message(message)).detached

    @abstractmethod
    def issue(self, message: Message, version: str | None = None) -> SignResult: ...


def gate_of(request: SignRequest, policy: Policy | None) -> Gate:
    """What a release policy judges of a request."""
    release = None if request.hashed is None else release_of(request.hashed, request.image_name)
    if release and Message(bytes.fromhex(release.digest)) != request.message:
        raise InputError("the message to sign is not the hash of its image")
    return Gate(request.message, release, policy)


def blank_signature(public: PublicKey, tuned: bool) -> Signature:
    counter = bytes(COUNTER_SIZE) if tuned and public.type.tunable else None
    return Signature(bytes(public.type.signature_size), counter)
