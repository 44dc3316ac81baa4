"""The faults for which a list is not signed. A device would accept many of them, to its harm."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

from ..errors import InputError, PolicyError, VerificationError
from ..schemes import KeyType, PublicKey, verifier
from ..support.message import Message
from ..support.wording import command, option
from .model import IMAGES, LAST_SERIAL, TrustList, subject_of

#: So near to the last serial, a list may only go up by one.
_SERIALS_IN_RESERVE = 1000


def check_alone(new: TrustList, old: TrustList | None = None) -> None:
    """Refuse a list under which no further list, or no application, could be signed."""
    for right, loss in (("trust", "it could never be replaced"), ("image:0", "nothing would boot")):
        if not new.signers_of(right):
            listed = any(key.may(right) for key in new.keys)
            cause = "revokes every leaf that" if listed else "has no key that"
            raise InputError(f"{new.name} {cause} may sign {subject_of(right)}, so {loss}")
    left = LAST_SERIAL - new.serial
    if not left or (left < _SERIALS_IN_RESERVE and not (old and new.serial == old.serial + 1)):
        raise InputError(
            f"{new.name} has the serial {new.serial}, which would lock its owner out: each later "
            f"list needs a higher one, and they end at {LAST_SERIAL}"
        )


def succession_fault(old: TrustList, new: TrustList) -> str | None:
    """Why a device with `old` would not follow the signed list `new`."""
    assert new.signature
    if fault := _order_fault(old, new) or old.refusal(new.signature.key_hash, "trust"):
        return fault
    signer = old.find(new.signature.key_hash)
    assert signer
    try:
        verifier.verify(signer.public, Message(new.body), new.signature.data)
    except VerificationError:
        return f"the signature of {new.name} is not valid"
    leaf = signer.public.completed(new.signature.data).leaf(new.signature.data)
    return old.refusal(new.signature.key_hash, "trust", leaf)


def check_chain(lists: Sequence[TrustList]) -> None:
    """Refuse lists of which one does not follow the one before it."""
    for old, new in pairwise(lists):
        if fault := succession_fault(old, new) if new.signature else _order_fault(old, new):
            raise InputError(f"{new.name} does not follow {old.name}: {fault}")


def check_successor(
    history: Sequence[TrustList], new: TrustList, signer: PublicKey, reinstate: bool
) -> list[str]:
    """Refuse a list that is not to be signed after `history`, oldest first. Returns warnings."""
    check_chain(history)
    check_alone(new, history[-1] if history else None)
    if not history:
        previous = option("--previous")
        return [
            f"nothing shows that devices will follow {new.name}; name their lists with {previous}"
        ]
    old = history[-1]
    if fault := _order_fault(old, new):
        raise InputError(f"devices would not follow {new.name}: {fault}")
    if fault := old.refusal(signer.hash, "trust"):
        raise PolicyError(f"devices would not follow {new.name}: {fault}")
    if not reinstate and (fault := _reinstatement(history, new)):
        raise InputError(f"{new.name} {fault}; give {option('--reinstate')} if this is meant")
    return [*_check_schemes(history, new), *_lost_rights(old, new)]


def check_leaf(listed: TrustList, signer: PublicKey, right: str, leaf: int | None) -> None:
    """Refuse to sign with a leaf that `listed` revokes."""
    key = listed.find(signer.hash)
    if key is None or leaf is None or not key.revokes(leaf):
        return
    advice = "use another key"
    if key.has_leaf_from(leaf):
        count = next(stop for _, stop in key.revoked.ranges if stop > leaf) - leaf
        advice += (
            f", or pass the revoked leaves with {command(f'recover --skip {count}', 'recover_key')}"
        )
    fault = listed.refusal(signer.hash, right, leaf)
    raise PolicyError(f"{fault}, which is the one to sign with; {advice}")


def check_owner_is_left(new: TrustList, signer: PublicKey, leaf: int | None) -> None:
    """Refuse a list whose only owner has no leaf after the one that signs it."""
    owners = new.signers_of("trust")
    if leaf is None or [key.public.hash for key in owners] != [signer.hash]:
        return
    if not owners[0].has_leaf_from(leaf + 1):
        raise PolicyError(
            f"{new.name} could never be replaced: only {owners[0]} may sign trust lists, and after "
            f"leaf {leaf} it has none that is not revoked; list another key that may"
        )


def _order_fault(old: TrustList, new: TrustList) -> str | None:
    if new.product != old.product:
        return f"it is for the product {new.product!r}, and {old.name} is for {old.product!r}"
    if new.serial <= old.serial:
        return f"its serial is {new.serial}, which is not above the {old.serial} of {old.name}"
    return None


def _reinstatement(history: Sequence[TrustList], new: TrustList) -> str | None:
    old = history[-1]
    for key in new.keys:
        if before := old.find(key.public.hash):
            if leaves := before.revoked - key.revoked:
                return f"no longer revokes leaves {leaves} of {key}, which {old.name} does"
        elif any(earlier.find(key.public.hash) for earlier in history):
            return f"names {key} again, which {old.name} leaves out"
    return None


def _check_schemes(history: Sequence[TrustList], new: TrustList) -> list[str]:
    factory = history[0]
    if factory.reserved is None:
        known = _suites(key.public.type for listed in history for key in listed.keys)
    else:
        known = _suites([*(key.public.type for key in factory.keys), *factory.reserved])
    strangers = [key for key in new.keys if not _suites([key.public.type]) <= known]
    if strangers and factory.reserved is not None:
        raise InputError(
            f"the bootloader cannot verify {strangers[0]}, which is {strangers[0].public.type}: "
            f"the factory list {factory.name} neither names nor reserves that scheme"
        )
    return [
        f"no earlier list shows that the bootloader can verify {key}, which is {key.public.type}; "
        f"give the factory list's TOML as the first {option('--previous')}"
        for key in strangers
    ]


def _suites(types: Iterable[KeyType]) -> set[tuple[int, str]]:
    """A bootloader has the code for a scheme with a hash, whatever the size of the trees."""
    return {(each.scheme, each.hash.c_name) for each in types}


def _lost_rights(old: TrustList, new: TrustList) -> list[str]:
    """A key that may sign every image says nothing about how many a device has."""
    limited = [key for key in old.keys if not key.may("images")]
    needed = [f"image:{n}" for n in IMAGES if any(key.may(f"image:{n}") for key in limited)]
    needed += ["bootloader"] if old.signers_of("bootloader") else []
    return [
        f"no key of {new.name} may sign {subject_of(right)}, so a device that checks one will "
        "never store this list"
        for right in needed
        if not new.signers_of(right)
    ]
