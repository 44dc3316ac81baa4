"""The options with which an installer is signed, so that the old application can still return."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .. import BAD_INPUT, Refusal
from ..builds import Image
from ..signing import take_options
from .gathering import version_of
from .plan import HEADER_SIZE, Migration

#: The options that the old MCUboot needs its images to be signed with.
SIGNING_OPTIONS = {
    "CONFIG_BOOT_IMG_HASH_ALG_SHA512": "--sha=512",
    "CONFIG_BOOT_SIGNATURE_TYPE_PURE": "--pure",
    "CONFIG_BOOT_HW_KEY": "--public-key-format=full",
}
COUNTER_IN_HARDWARE = "CONFIG_MCUBOOT_HW_DOWNGRADE_PREVENTION"
COUNTER_IN_SLOT = "CONFIG_MCUBOOT_DOWNGRADE_PREVENTION_SECURITY_COUNTER"


def signing_options(
    old: Image, migration: Migration, version: str | None, passed_on: Sequence[str]
) -> list[str]:
    """`version` and `passed_on` are what a person asked for."""
    given = take_options(passed_on, "--header-size -H", "--version -v", "--security-counter -s")[0]
    for name, is_given, reason in (
        ("--header-size", given.header_size, f"it is built for a header of {HEADER_SIZE:#x} bytes"),
        ("--version", given.version, "give it before the --"),
        ("--confirm", "--confirm" in passed_on, "the old application could then not return"),
    ):
        if is_given:
            raise Refusal(f"an installer takes no {name} after --: {reason}")
    if old.has(COUNTER_IN_HARDWARE) and not given.security_counter:
        raise Refusal("the old MCUboot needs a security counter; add `-- --security-counter N`")

    usual = version_of(migration.fallback or migration.application)
    version = version or "{}.{}.{}+{}".format(*usual)
    asked = tuple(int(number) for number in re.findall(r"\d+", version))
    if migration.fallback and (old.has(COUNTER_IN_HARDWARE) or old.has(COUNTER_IN_SLOT)):
        if given.security_counter:
            _check_counter(given.security_counter[-1], asked, migration.fallback)
    elif migration.fallback and old.has("CONFIG_MCUBOOT_DOWNGRADE_PREVENTION") and asked > usual:
        raise Refusal(
            f"after version {version}, the old MCUboot would refuse the fallback as older"
        )
    return [
        f"--version={version}",
        f"--header-size={HEADER_SIZE:#x}",
        "--pad-header",
        f"--slot-size={len(migration.old.partitions['slot0']):#x}",
        "--overwrite-only" if migration.old.mode == "overwrite" else "--align=8",
        *(option for symbol, option in SIGNING_OPTIONS.items() if old.has(symbol)),
        *passed_on,
    ]


def _check_counter(text: str, version: tuple[int, ...], fallback: bytes) -> None:
    # West loads this package to print its help, even where sign-tool is not installed.
    from hbs_sign.errors import InputError
    from hbs_sign.image.layout import parse_image
    from hbs_sign.image.release import security_counter

    automatic = sum(part << shift for part, shift in zip(version, (24, 16, 0), strict=False))
    try:
        counter = automatic if text.lower() == "auto" else int(text, 0)
        theirs = security_counter(parse_image(fallback, "the fallback"))
    except InputError as error:
        raise Refusal(str(error), BAD_INPUT) from None
    except ValueError:
        raise Refusal(f"the security counter is a number or auto, not {text!r}") from None
    if theirs is None or theirs < counter:
        raise Refusal(
            f"after the security counter {counter}, the old MCUboot would refuse the fallback, "
            f"which has {'none' if theirs is None else theirs}"
        )
