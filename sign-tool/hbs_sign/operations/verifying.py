"""The operations that check an image or a detached signature."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, VerificationError
from ..image import checking, imgtool, layout
from ..image.checking import VerifiedImage
from ..image.firmware import read_file
from ..keys import detached
from ..keys.anykey import by_kind, load_key
from ..keys.pubkey import load_public
from ..support.arguments import Passphrases, StrPath, asker_for
from ..support.inputs import read_limited
from ..support.message import Message
from ..support.wording import option


class ImgtoolRefusal(VerificationError):
    """imgtool found the hash or the classical signature wrong, and said so in `remarks`."""

    remarks = ""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What was checked of an image that passed."""

    #: The facts of the hash-based signature, if that was checked.
    image: VerifiedImage | None
    signature_checked: bool
    #: What imgtool printed, if it was the only judge.
    remarks: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class VerifiedFile:
    """A file whose detached signature is valid."""

    key_type: str
    key_hash: bytes
    leaf: int | None
    counter: bytes | None


def verify(
    keys: Sequence[StrPath],
    image: StrPath,
    *,
    scheme: str | None = None,
    passphrase: Passphrases | None = None,
) -> Verdict:
    """All that the command `verify` does. Raises VerificationError."""
    loaded = [load_key(path, scheme, asker_for(path, passphrase)) for path in map(Path, keys)]
    hash_based, classical = by_kind(loaded)
    key = classical[-1] if classical else None
    if key:
        key.require_signing_type()
    data, warnings = read_file(Path(image)).data, []
    facts = (
        checking.verify([each.public for each in hash_based], data, image) if hash_based else None
    )
    valid, remarks = imgtool.verify(data, key, image) if key or not facts else (True, "")
    if not valid:
        refusal = ImgtoolRefusal(
            f"{image} is not valid{f' for {key.path}' if key else ''}: {remarks}"
        )
        refusal.remarks = "" if facts else remarks
        raise refusal
    with contextlib.suppress(InputError):
        parsed, give = layout.parse_image(data), f"give its key with {option('-k', 'keys')}"
        if parsed.has_hash_based_signature and not facts:
            warnings.append(f"the hash-based signature was not checked; {give}")
        if parsed.classical and facts and not key:
            warnings.append(f"the classical signature was not checked; {give}")
    return Verdict(
        image=facts,
        signature_checked=bool(loaded),
        remarks="" if facts else remarks,
        warnings=tuple(warnings),
    )


def verify_image(key: StrPath, image: StrPath, *, scheme: str | None = None) -> VerifiedImage:
    """Check an image's hash and its hash-based signature, or raise VerificationError."""
    return checking.verify([load_public(key, scheme)], read_file(Path(image)).data, image)


def verify_file(
    key: StrPath, file: StrPath, signature: StrPath, *, scheme: str | None = None
) -> VerifiedFile:
    """Check a detached signature, or raise VerificationError."""
    public, message = load_public(key, scheme), Message(Path(file))
    found = detached.verified(public, message, read_limited(Path(signature)), signature)
    return VerifiedFile(
        key_type=public.completed(found.data).type.name,
        key_hash=public.hash,
        leaf=found.leaf,
        counter=found.counter,
    )
