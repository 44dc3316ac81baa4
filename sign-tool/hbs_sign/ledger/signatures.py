"""Signatures as the ledger holds them."""

from __future__ import annotations

from ..keys.release import Release
from ..schemes import PublicKey, Signature, Tuning
from ..support.document import Fields
from ..support.message import Message
from ..support.trust_label import HEADING, list_details
from .records import Entry, Event
from .stores.table import Table

_IMAGE_HASH_SIZE = 32


def request_details(
    message: Message, version: str | None, tuning: Tuning, release: Release | None
) -> Fields:
    """What the log keeps. A message as short as an image's hash is kept whole."""
    with message.open() as stream:
        start = stream.read(HEADING.size)
    return {
        "message": start.hex() if len(start) == _IMAGE_HASH_SIZE else None,
        "version": version,
        "tuning": tuning.limits,
        **list_details(start),
        **(release.details() if release else {}),
    }


def signed_entry(signature: Signature, request: Fields, seconds: float) -> Entry:
    details = {
        **request,
        "counter": signature.counter.hex() if signature.counter else None,
        "steps": signature.steps,
        "untuned_steps": signature.untuned_steps,
        "tried": signature.tried,
        "seconds": round(seconds, 3),
    }
    subject = signature.message_digest.hex()
    return Entry.now(Event.SIGNED, details, signature.leaf, subject, signature.data)


def signature_of(entry: Entry) -> Signature:
    details = entry.details
    return Signature(
        data=entry.signature,
        counter=bytes.fromhex(details["counter"]) if details["counter"] else None,
        leaf=entry.leaf,
        steps=details["steps"],
        untuned_steps=details["untuned_steps"],
        tried=details["tried"],
        message_digest=bytes.fromhex(entry.subject or ""),
    )


def stored_signature(table: Table, digest: bytes, tuning: Tuning) -> Signature | None:
    """The signature that this request got before, or else the best that is tuned enough."""
    entries = [record.entry for record in table.about(digest.hex(), Event.SIGNED)]
    for entry in entries:
        if entry.details["tuning"] == tuning.limits:
            return signature_of(entry)
    enough = [entry for entry in entries if _tuned_enough(entry.details, tuning)]
    return min(map(signature_of, enough), key=lambda found: found.steps or 0, default=None)


def _tuned_enough(stored: Fields, tuning: Tuning) -> bool:
    """Whether the stored search went as far as one of the limits that would end this one."""
    if not tuning.enabled:
        return True
    searched = stored["counter"] is not None
    return (
        (tuning.bits > 0 and stored["tried"] >= 1 << tuning.bits)
        or (tuning.seconds is not None and searched and stored["seconds"] >= tuning.seconds)
        or (tuning.target_steps is not None and stored["steps"] <= tuning.target_steps)
    )


def upper_leaves(public: PublicKey, signature: bytes, leaf: int) -> list[tuple[range, bytes]]:
    """For each level above the bottom: the leaves under its one-time key, and what that signed."""
    found, size = [], 1 << public.type.height
    for height, signed in zip(
        public.type.heights, public.upper_signatures(signature), strict=False
    ):
        size >>= height
        start = leaf - leaf % size
        found.append((range(start, start + size), signed))
    return found


def contradicts_upper_leaves(table: Table, public: PublicKey, signature: bytes, leaf: int) -> bool:
    """Whether an upper one-time key would sign another lower root than it has signed before.

    A lower tree follows from the seed, so this takes a fault in computing it. Such a signature
    still verifies, and releasing it would be reuse.
    """
    for depth, (leaves, signed) in enumerate(upper_leaves(public, signature, leaf)):
        earlier = table.signed_within(leaves.start, leaves.stop)
        if earlier and public.upper_signatures(earlier.entry.signature)[depth] != signed:
            return True
    return False
