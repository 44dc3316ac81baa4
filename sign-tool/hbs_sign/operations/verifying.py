"""The operations that check an image or a detached signature."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, VerificationError
from ..image import checking, imgtool, layout
from ..image.checking import VerifiedImage
from ..image.firmware import read_image
from ..keys import detached
from ..keys.anykey import HashBasedKey, by_kind, load_public, load_several
from ..keys.classical import ClassicalKey
from ..schemes import PublicKey
from ..support.address import KeyPlace
from ..support.arguments import Passphrases, StrPath
from ..support.inputs import read_limited
from ..support.message import message_in
from ..support.wording import option


class ImgtoolRefusal(VerificationError):
    """imgtool found the hash or the classical signature wrong, and said so in `remarks`."""

    remarks = ""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What was checked of an image that passed."""

    #: The facts of the hash-based signature, if that was checked.
    image: VerifiedImage | None
    #: The keys whose signatures were found valid.
    signed_by: tuple[KeyPlace, ...]
    #: The image's signatures that no key was given for: "hash-based", "classical" or both.
    unchecked: tuple[str, ...]
    #: What imgtool printed, if it was the only judge.
    remarks: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def signature_checked(self) -> bool:
        return bool(self.signed_by)


@dataclass(frozen=True)
class Keys:
    """The keys that are trusted. Of each kind that is here, one must have signed."""

    files: Sequence[HashBasedKey]
    classical: Sequence[ClassicalKey]

    @property
    def hash_based(self) -> list[PublicKey]:
        return [key.public for key in self.files]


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
    partial: bool = False,
    scheme: str | None = None,
    passphrase: Passphrases | None = None,
) -> Verdict:
    """Check every signature of an image, or with no key only its hash. Raises VerificationError.

    With `partial`, one of the two signatures of a hybrid image is enough.
    """
    loaded = load_keys(keys, scheme, passphrase)
    return judge(loaded, read_image(Path(image)), image, partial=partial)


def load_keys(
    paths: Sequence[StrPath], scheme: str | None = None, passphrase: Passphrases | None = None
) -> Keys:
    hash_based, classical = by_kind(load_several(paths, scheme, passphrase))
    for key in classical:
        key.require_signing_type()
    return Keys(hash_based, classical)


def judge(keys: Keys, data: bytes, image: StrPath, partial: bool = False) -> Verdict:
    """The verdict of verify(), for keys and an image that have been read already."""
    signed_by, warnings = [], []
    facts, remarks = None, ""
    if keys.files:
        facts = checking.verify(keys.hash_based, data, image)
        signed_by += [key.path for key in keys.files if key.public.hash == facts.key_hash]
    if keys.classical or not facts:
        signers, remarks = _ask_imgtool(keys.classical, data, image, quiet=facts is not None)
        signed_by += [key.path for key in signers]

    present = {"hash-based": False, "classical": False}
    with contextlib.suppress(InputError):  # imgtool reads a little more than we do
        parsed = layout.parse_image(data)
        present = {
            "hash-based": parsed.has_hash_based_signature,
            "classical": bool(parsed.classical),
        }
    given: dict[str, Sequence[HashBasedKey | ClassicalKey]] = {
        "hash-based": keys.files,
        "classical": keys.classical,
    }
    unchecked = [kind for kind in present if present[kind] and not given[kind]]
    for kind in unchecked:
        advice = f"give its key with {option('-k', 'keys')}"
        if signed_by and not partial:
            raise VerificationError(
                f"{image} is a hybrid image, and its {kind} signature was not checked; {advice} too"
            )
        warnings.append(f"the {kind} signature was not checked; {advice}")
    idle = [key.path for kind in given.values() for key in kind if key.path not in signed_by]
    return Verdict(
        image=facts,
        signed_by=tuple(signed_by),
        unchecked=tuple(unchecked),
        remarks="" if facts else remarks,
        warnings=(*warnings, *(f"{path} did not sign this image" for path in idle)),
    )


def _ask_imgtool(
    keys: Sequence[ClassicalKey], data: bytes, name: object, quiet: bool
) -> tuple[list[ClassicalKey], str]:
    """The keys that signed, and what imgtool says. With no key it checks the hash alone."""
    signers: list[ClassicalKey] = []
    accepted: list[str] = []
    refused: list[str] = []
    candidates: Sequence[ClassicalKey | None] = keys or [None]
    for key in candidates:
        valid, remarks = imgtool.verify(data, key, name)
        if valid and key and not _names_key(data, key):
            valid, remarks = False, "The image names another key than the one that signed it\n"
        (accepted if valid else refused).append(remarks)
        signers += [key] if valid and key else []
    if accepted:
        return signers, accepted[0]
    tried = " or ".join(sorted(str(key.path) for key in keys))
    remarks = "".join(sorted(set(refused)))
    refusal = ImgtoolRefusal(f"{name} is not valid{tried and f' for {tried}'}: {remarks.strip()}")
    refusal.remarks = "" if quiet else remarks
    raise refusal


def _names_key(data: bytes, key: ClassicalKey) -> bool:
    """Whether the bootloader would find a hybrid image's classical key. imgtool never looks."""
    try:
        image = layout.parse_signed(data)
    except InputError:
        return True
    return image.tlvs[1].value in (imgtool.public_key_hash(key), imgtool.public_key(key, "raw"))


def verify_image(key: StrPath, image: StrPath, *, scheme: str | None = None) -> VerifiedImage:
    """Check an image's hash and its hash-based signature alone, or raise VerificationError."""
    return checking.verify([load_public(key, scheme)], read_image(Path(image)), image)


def verify_file(
    key: StrPath, file: StrPath, signature: StrPath, *, scheme: str | None = None
) -> VerifiedFile:
    """Check a detached signature, or raise VerificationError."""
    public = load_public(key, scheme)
    with message_in(Path(file)) as message:
        found = detached.verified(public, message, read_limited(Path(signature)), signature)
    return VerifiedFile(
        key_type=public.completed(found.data).type.name,
        key_hash=public.hash,
        leaf=found.leaf,
        counter=found.counter,
    )
