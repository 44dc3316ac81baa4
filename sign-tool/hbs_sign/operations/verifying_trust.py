"""The operation that checks an image as a device with a trust list does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError, UsageError, VerificationError
from ..image.firmware import read_image
from ..image.layout import parse_signed
from ..keys.anykey import HashBasedKey
from ..support.arguments import Passphrases, StrPath, several_paths
from ..support.wording import option
from ..trust import device, reading
from ..trust.carrying import right_for
from .verifying import Keys, Verdict, judge, load_keys


@dataclass(frozen=True, kw_only=True)
class TrustVerdict(Verdict):
    """What was checked of an image that passed, and under which list."""

    product: str
    serial: int
    #: Whether the image brought that list, which the device stores once the image is confirmed.
    carried: bool
    #: The right that its key needed, such as image:0.
    role: str


def verify_trusted(
    lists: Sequence[StrPath],
    image: StrPath,
    *,
    role: str | None = None,
    image_number: int | None = None,
    keys: Sequence[StrPath] = (),
    partial: bool = False,
    passphrase: Passphrases | None = None,
) -> TrustVerdict:
    """Run the device's own check on an image. Raises VerificationError.

    The first of `lists` is taken on trust, as a factory list is, and the others must be signed.
    `keys` are the classical keys of a hybrid image. The role is by default the one that it names.
    """
    if not lists:
        raise UsageError(f"{option('--trust', 'lists')} must name the factory list at least")
    right, given = right_for(role, image_number), load_keys(keys, None, passphrase)
    if given.files:
        raise UsageError(f"{given.files[0].path} is hash-based, and only a list can trust those")
    first, *later = several_paths(lists)
    offered = [each for path in later for each in reading.read_signed_lists(path)]
    stored = device.list_in_force([*reading.read_lists(first), *offered])
    data = read_image(Path(image))
    try:
        signed = parse_signed(data, image)
        right = right or (reading.role_of(signed, image) or ["image:0"])[0]
    except InputError as error:
        raise VerificationError(str(error)) from None
    try:
        accepted = device.accept(stored.under, right, signed, image)
    except VerificationError as error:
        raise VerificationError("; ".join([str(error), *stored.warnings])) from None

    under = accepted.under
    key = under.find(signed.key_hash)
    assert key
    carried = under.body != stored.under.body
    place = key.file or Path(image if carried else under.name)
    trusted = Keys([HashBasedKey(place, False, key.public)], given.classical)
    verdict = judge(trusted, data, image, partial)
    warnings = (*stored.warnings, *accepted.warnings, *verdict.warnings)
    return TrustVerdict(
        **vars(replace(verdict, warnings=warnings)),
        product=under.product,
        serial=under.serial,
        carried=carried,
        role=right,
    )
