"""What a signer is asked to sign, and for whom."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..schemes import Tuning
from ..support.document import Fields
from ..support.message import Message


@dataclass(frozen=True)
class SignRequest:
    """An image if it has `hashed`. Otherwise a file, or a trust list, which its label shows."""

    #: The bytes that get the signature. For an image, the SHA-256 of `hashed`.
    message: Message
    #: An image's header, plain payload and protected TLVs.
    hashed: bytes | None = field(default=None, repr=False)
    version: str | None = None
    #: Takes the place of the signer's own tuning.
    tuning: Tuning | None = None
    #: Who asked a signing server, and who approved.
    caller: str | None = None
    approvers: tuple[str, ...] = ()
    #: Tells the several images of one release apart, for the log and the policy.
    image_name: str | None = None
    #: Allows this one request to spend a leaf of a release key.
    release: bool = False

    @property
    def people(self) -> Fields:
        """What a log adds to the details of the signature."""
        approvers = {"approvers": list(self.approvers)} if self.approvers else {}
        return {"caller": self.caller, **approvers} if self.caller else {}
