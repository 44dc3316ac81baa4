"""The JSON that a signing server answers with. Bytes are in hexadecimal, signatures in base64."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

#: What can be signed. Each is a route and a right of its own.
Kind = Literal["image", "bootloader", "file", "trust"]
KINDS: tuple[Kind, ...] = ("image", "bootloader", "file", "trust")


@dataclass(frozen=True)
class KeyDescription:
    """A key's public half, and the server's limit on what it signs."""

    public_key: str
    key_type: str
    key_hash: str
    max_size: int


@dataclass(frozen=True)
class Answer:
    """A signature, followed by its counter if it is tuned. A dry run has only warnings."""

    signature: str | None = None
    #: The signatures that the key can still make.
    remaining: int | None = None
    #: Whether this request had been answered before, so that it cost no leaf.
    reused: bool = False
    untuned_steps: int | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class NextLeaf:
    """The leaf that would sign now, if the key can tell."""

    leaf: int | None


@dataclass(frozen=True)
class Approval:
    """One digest that needs approval, and how far it has come."""

    kind: Kind
    #: An image's hash, or the SHA-256 of a file or a trust list.
    digest: str
    #: What the server read in the bytes, such as the version. Empty until they have been sent.
    facts: dict[str, str]
    requested_by: list[str]
    approved_by: list[str]
    needed: int


@dataclass(frozen=True)
class Refusal:
    """Why a request failed, with the name and the exit code that sign-tool gives it."""

    error: str
    message: str
    exit_code: int


@dataclass(frozen=True)
class Health:
    """Whether every key's ledger can be reached, and its witness vouches for it."""

    healthy: bool
