"""Finding the leaves of a release or a channel, in the words that a trust list takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, StateError, UsageError, VerificationError
from ..image import imgtool, read_signed
from ..keys.anykey import load_public
from ..ledger.log import LogLine
from ..schemes import PublicKey, verifier
from ..support.arguments import StrPath
from ..support.message import Message
from ..support.ranges import Leaves
from ..support.wording import option
from .reporting import read_log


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
    """
    public = load_public(key, scheme)
    if not public.type.stateful:
        raise UsageError(f"{key} is stateless and has no leaves; leave it out of the list instead")
    if not (images or versions or before or channels):
        choices = (option("--version", "versions"), option("--channel", "channels"))
        raise UsageError(f"name an image, or give {option('--before')}, {' or '.join(choices)}")
    found = [_leaf_of(public, key, Path(image)) for image in images]
    log = _whole_log(key, states, scheme) if versions or before or channels else []
    releases = [
        (_parse(line.details["version"]), Leaves.span(line.leaf))
        for line in log
        if line.leaf is not None and line.details.get("version")
    ]
    for version in versions:
        wanted = _parse(version)[: 4 if "+" in version else 3]
        matching = [leaf for each, leaf in releases if each[: len(wanted)] == wanted]
        found += _some(matching, f"release {version}")
    if before:
        limit = _parse(before)
        found += _some([leaf for each, leaf in releases if each < limit], f"release below {before}")
    for name in channels:
        delegated = [
            Leaves.from_json(line.details["leaves"])
            for line in log
            if (line.details.get("kind"), line.details.get("name")) == ("channel", name)
        ]
        found += _some(delegated, f"channel named {name!r}")
    leaves = Leaves.of(span for each in found for span in each.ranges)
    return Revocation.of(key, public, leaves, _blind_spots(log) if versions or before else ())


def _whole_log(key: StrPath, states: Sequence[StrPath], scheme: str | None) -> list[LogLine]:
    places: Sequence[StrPath | None] = states or [None]
    logs = [read_log(key, state=state, scheme=scheme) for state in places]
    if damaged := [fault for log in logs for fault in log.damaged]:
        raise StateError(f"the log is damaged ({'; '.join(damaged)}); name the images instead")
    return [line for log in logs for line in log.log]


def _blind_spots(log: Sequence[LogLine]) -> list[str]:
    """Releases that the log cannot tell of."""
    warnings = []
    unnamed = Leaves.of(
        (line.leaf, line.leaf + 1)
        for line in log
        if line.leaf is not None and not (line.details.get("version") or line.details.get("kind"))
    )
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


def _some(found: list[Leaves], what: str) -> list[Leaves]:
    if not found:
        states = option("--state", "states")
        raise InputError(f"the log has no {what}; add any other site's ledger with {states}")
    return found
