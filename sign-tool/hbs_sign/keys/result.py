"""What a caller learns about a signature that was made for it."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from ..schemes import PublicKey, Signature
from ..support.message import Message


@dataclass(frozen=True, kw_only=True)
class SignResult:
    """A signature that has been verified. What does not apply or is not known is None."""

    key_type: str
    key_hash: bytes
    #: The image hash, or the SHA-256 of a signed file.
    digest: bytes
    signature: bytes = dataclasses.field(repr=False)
    counter: bytes | None
    leaf: int | None
    #: The signatures that the key can still make.
    remaining: int | None = None
    #: Whether this digest had been signed before, so that no leaf was spent.
    reused: bool = False
    #: The verifier's chain steps, and what they would have been without tuning.
    steps: int | None
    untuned_steps: int | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, public: PublicKey, message: Message, signature: Signature) -> SignResult:
        steps = signature.steps
        if steps is None:
            steps = public.steps(message, signature.data, signature.counter)
        return cls(
            key_type=public.completed(signature.data).type.name,
            key_hash=public.hash,
            digest=signature.message_digest or message.sha256(),
            signature=signature.data,
            counter=signature.counter,
            leaf=signature.leaf,
            steps=steps,
            untuned_steps=signature.untuned_steps,
            warnings=signature.warnings,
        )

    @property
    def detached(self) -> bytes:
        """The signature, then the counter if there is one."""
        return self.signature + (self.counter or b"")
