"""Finding the leaves of a release or a channel, in the words that a trust list takes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..errors import InputError, StateError, UsageError, VerificationError
from ..image import imgtool, read_signed
from ..keys.anykey import load_public
from ..keys.release import BOOTLOADER
from ..ledger.log import LogLine
from ..schemes import PublicKey, verifier
from ..support.arguments import StrPath
from ..support.message import Message
from ..support.ranges import Leaves
from ..support.wording import option
from .reporting import read_log

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Revocation:
    """Some leaves of one key, and the line that revokes them in that key's part of a trust list."""

    key: str
    key_hash: str
    #: The first and the last leaf of each range.
    leaves: list[list[int]]
    line: str
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, key: StrPath, public: PublicKey, leaves: Leaves, warnings: Sequence[str] = ()
    ) -> Revocation:
        pairs = leaves.to_json()
        entries = [first if first == last else [first, last] for first, last in pairs]
        return cls(
            key=str(key),
            key_hash=public.hash.hex(),
            leaves=pairs,
            line=f"revoked_leaves = {entries}",
            warnings=tuple(warnings),
        )


def find_leaves(
    key: StrPath,
    images: Sequence[StrPath] = (),
    *,
    versions: Sequence[str] = (),
    before: str | None = None,
    channels: Sequence[str] = (),
    states: Sequence[StrPath] = (),
    scheme: str | None = None,
) -> Revocation:
    """The leaves that signed these images, versions or earlier releases, or went to these channels.

    All but the images are looked up in the log. A version without a build number means every build.
    Versions are those of applications, unless the key has signed only bootloaders.
    """
    public = load_public(key, scheme)
    if not public.type.stateful:
        raise UsageError(f"{key} is stateless and has no leaves; leave it out of the list instead")
    if not (images or versions or before or channels):
        choices = (option("--version", "versions"), option("--channel", "channels"))
        raise UsageError(f"name an image, or give {option('--before')}, {' or '.join(choices)}")
    found = [_leaf_of(public, key, Path(image)) for image in images]
    log = _whole_log(key, states, scheme) if versions or before or channels else []
    releases = [(rank, line) for line in log if line.leaf is not None and (rank := _rank(line))]
    # A bootloader has versions of its own, and no device stores a list that revokes its MCUboot.
    has_applications = any(line.details.get("role") != BOOTLOADER for _, line in releases)
    asked = {}
    for version in versions:
        wanted = _parse(version)[: 4 if "+" in version else 3]
        asked[f"release {version}"] = [
            line for rank, line in releases if rank[: len(wanted)] == wanted
        ]
    if before:
        limit = _parse(before)
        asked[f"release below {before}"] = [line for rank, line in releases if rank < limit]
    chosen, spared = list[LogLine](), list[LogLine]()
    for what, lines in asked.items():
        loaders = [n for n in lines if has_applications and n.details.get("role") == BOOTLOADER]
        spared += loaders
        chosen += _some([line for line in lines if line not in loaders], what)
    found.append(_leaves_in(chosen))
    for name in channels:
        delegated = [
            Leaves.from_json(line.details["leaves"])
            for line in log
            if (line.details.get("kind"), line.details.get("name")) == ("channel", name)
        ]
        found += _some(delegated, f"channel named {name!r}")
    leaves = Leaves.of(span for each in found for span in each.ranges)
    warnings = [*_other_images(chosen, spared), *_blind_spots(log)] if asked else []
    return Revocation.of(key, public, leaves, warnings)


def _whole_log(key: StrPath, states: Sequence[StrPath], scheme: str | None) -> list[LogLine]:
    places: Sequence[StrPath | None] = states or [None]
    logs = [read_log(key, state=state, scheme=scheme) for state in places]
    if damaged := [fault for log in logs for fault in log.damaged]:
        raise StateError(f"the log is damaged ({'; '.join(damaged)}); name the images instead")
    return [line for log in logs for line in log.log]


def _rank(line: LogLine) -> tuple[int, ...] | None:
    """A release script may log any text as a version."""
    with contextlib.suppress(ValueError):
        return imgtool.parse_version(line.details.get("version") or "")
    return None


def _leaves_in(lines: Iterable[LogLine]) -> Leaves:
    return Leaves.of((line.leaf, line.leaf + 1) for line in lines if line.leaf is not None)


def _other_images(chosen: Sequence[LogLine], spared: Sequence[LogLine]) -> list[str]:
    warnings = []
    if spared:
        warnings.append(
            f"leaves {_leaves_in(spared)} signed bootloaders, which have versions of their own, "
            "and are left out; to revoke one, name its image"
        )
    traits = ("role", "image_name", "image_class")
    if len({tuple(map(line.details.get, traits)) for line in chosen}) > 1:
        warnings.append(
            "these leaves signed several images, each with versions of its own; a device stores "
            "no list that revokes an image that it still has"
        )
    return warnings


def _blind_spots(log: Sequence[LogLine]) -> list[str]:
    """Releases that the log cannot tell of."""
    warnings = []
    unnamed = _leaves_in(line for line in log if not (_rank(line) or line.details.get("kind")))
    if unnamed:
        warnings.append(
            f"the log has no version for leaves {unnamed}, which signed files or exported digests; "
            "name any images among them"
        )
    if any(line.outcome == "recovered" for line in log):
        warnings.append("the ledger was recovered, so its log may lack earlier releases")
    return warnings


def _leaf_of(public: PublicKey, key: StrPath, path: Path) -> Leaves:
    image = read_signed(path)
    if image.key_hash != public.hash:
        raise VerificationError(f"{path} is not signed by {key}")
    try:
        verifier.verify(public, Message(image.digest), image.signature, image.counter)
    except VerificationError as error:
        raise VerificationError(f"{path}: {error}") from None
    leaf = public.completed(image.signature).leaf(image.signature)
    assert leaf is not None
    return Leaves.span(leaf)


def _parse(version: str) -> tuple[int, ...]:
    try:
        return imgtool.parse_version(version)
    except ValueError:
        raise UsageError(f"{version!r} is not MAJOR[.MINOR[.REVISION[+BUILD]]]") from None


def _some(found: list[T], what: str) -> list[T]:
    if not found:
        states = option("--state", "states")
        raise InputError(f"the log has no {what}; add any other site's ledger with {states}")
    return found
