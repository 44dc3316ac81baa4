"""A release policy, and the judgement of a new release against the latest ones.

Versions do not fall, so the latest release of each image is all that has to be remembered. That is
small enough for a ledger's state, with which it reaches the witness and survives a recovery.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Literal

from ..errors import InputError
from ..keys.release import BOOTLOADER, Release, version_rank
from ..support.arguments import StrPath
from ..support.document import Fields, validated
from ..support.inputs import as_text, read_limited
from ..support.wording import option

#: With no policy, a larger rise of the security counter gets a warning.
_USUAL_STEP = 100
#: With no policy to bound the number of images, only so many releases are remembered.
_REMEMBERED = 32
_LIST_LIMIT = 64
_COUNTERS = range(1 << 32)
_VERSION = re.compile(r"\d{1,3}(\.\d{1,3}(\.\d{1,5}(\+\d{1,10})?)?)?", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}", re.IGNORECASE)
_MAJOR_SHIFT = 24


@dataclass(frozen=True)
class Policy:
    """The fields of a policy file. docs/how-to/release-policy.md explains them."""

    vendor: str | None = None
    classes: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    counter_step: int | Literal["auto"] = 1
    min_version: str = "0"
    min_counter: int = 0
    allow_digests: bool = False

    def to_json(self) -> Fields:
        return {**vars(self), "classes": list(self.classes), "images": list(self.images)}

    @property
    def vendor_id(self) -> str | None:
        return self.vendor and _uuid(self.vendor, None)

    @property
    def class_ids(self) -> list[str]:
        return [_uuid(name, self.vendor_id) for name in self.classes]


def read_policy(path: StrPath) -> Policy:
    import msgspec

    try:
        given = msgspec.toml.decode(as_text(read_limited(Path(path))))
        known = [each.name for each in fields(Policy)]
        if unknown := [name for name in given if name not in known]:
            raise ValueError(f"it has no field {unknown[0]!r}; choose from {', '.join(known)}")
        policy = validated(given, Policy)
        for fault in _faults(policy):
            raise ValueError(fault)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(f"cannot use the policy {path}: {error}") from None
    return policy


def _faults(policy: Policy) -> Iterator[str]:
    if policy.counter_step != "auto" and policy.counter_step not in _COUNTERS:
        yield 'counter_step is a number from 0 to 4294967295, or "auto"'
    if policy.min_counter not in _COUNTERS:
        yield "min_counter is a number from 0 to 4294967295"
    if not _VERSION.fullmatch(policy.min_version):
        yield "min_version is MAJOR[.MINOR[.REVISION[+BUILD]]]"
    names = [*policy.classes, *policy.images, *[policy.vendor] * (policy.vendor is not None)]
    if not all(name and name.isprintable() and len(name) <= 100 for name in names):
        yield "a name takes 1 to 100 printable characters"
    if max(len(policy.classes), len(policy.images)) > _LIST_LIMIT:
        yield f"classes and images take at most {_LIST_LIMIT} names"
    if policy.vendor is None and not all(map(_UUID.fullmatch, policy.classes)):
        yield "a class needs a vendor, unless it is a UUID"


def _uuid(name: str, vendor: str | None) -> str:
    """As imgtool derives it: a vendor's from its domain, and a class's from its vendor."""
    import uuid

    if _UUID.fullmatch(name):
        return str(uuid.UUID(name))
    return str(uuid.uuid5(uuid.UUID(vendor) if vendor else uuid.NAMESPACE_DNS, name))


@dataclass(frozen=True)
class Rules:
    """What the next release is held to. Without a policy, its breaches are only warnings."""

    policy: Policy | None = None
    latest: tuple[Release, ...] = ()

    def to_json(self) -> Fields:
        latest = [each.to_json() for each in self.latest]
        return {"policy": self.policy and self.policy.to_json(), "latest": latest}

    def after(self, releases: Iterable[Release]) -> Rules:
        """These rules once the releases are signed, in whichever order that was."""
        latest = list(self.latest)
        for new in releases:
            if not any(self._outdates(old, new) and old.rank > new.rank for old in latest):
                latest = [*(old for old in latest if not self._outdates(new, old)), new]
        return replace(self, latest=tuple(latest if self.policy else latest[-_REMEMBERED:]))

    def breaches(self, new: Release) -> list[str]:
        earlier = [old for old in self.latest if self._same_image(old, new)]
        return [
            *self._wrong_identity(new),
            *self._wrong_version(new, earlier),
            *self._wrong_counter(new, earlier),
        ]

    def _same_image(self, one: Release, other: Release) -> bool:
        """A policy heeds only the classes and names that it lists, so none can be made up."""
        policy = self.policy
        for pair, listed in (
            ({one.image_class, other.image_class}, policy.class_ids if policy else None),
            ({one.image_name, other.image_name}, list(policy.images) if policy else None),
        ):
            if len(pair) > 1 and None not in pair and (listed is None or pair <= set(listed)):
                return False
        # Nor does it heed an image's number, which a bootloader without a trust list ignores.
        return one.role == other.role or bool(policy and BOOTLOADER not in (one.role, other.role))

    def _outdates(self, new: Release, old: Release) -> bool:
        if not self._same_image(new, old) or _counter(new) < _counter(old):
            return False
        same_file = (new.address, new.encryption) == (old.address, old.encryption)
        return new.rank > old.rank or (new.rank == old.rank and same_file)

    def _wrong_identity(self, new: Release) -> Iterator[str]:
        policy, ids = self.policy, (new.vendor, new.image_class)
        if policy is None:
            usual = {
                (old.vendor, old.image_class)
                for old in self.latest
                if old.firmware and self._same_image(old, replace(new, image_class=None))
            }
            if usual and ids not in usual:
                yield "the vendor and class IDs are not those of the earlier releases"
            return
        if new.role == BOOTLOADER and ids == (None, None):
            return  # its role names the product
        if policy.vendor and new.vendor != policy.vendor_id:
            found = f"the vendor ID {new.vendor}" if new.vendor else "no vendor ID"
            yield f"the image has {found}, and needs {option('--vid')} {policy.vendor}"
        if policy.classes and new.image_class not in policy.class_ids:
            found = f"the class ID {new.image_class}" if new.image_class else "no class ID"
            names = " or ".join(policy.classes)
            yield f"the image has {found}, and needs {option('--cid')} {names}"
        if policy.images and new.role != BOOTLOADER and new.image_name not in policy.images:
            found = f"the name {new.image_name}" if new.image_name else "no name"
            names = " or ".join(policy.images)
            yield f"the image has {found}, and needs {option('--image-name')} {names}"

    def _wrong_version(self, new: Release, earlier: list[Release]) -> Iterator[str]:
        newest = max(earlier, key=lambda old: old.rank, default=None)
        if newest and new.rank < newest.rank:
            yield f"version {new.version} is below {newest.version}, which is signed already"
        elif new.rank < version_rank(least := self._minimums(new).min_version):
            yield f"version {new.version} is below min_version, {least}"
        twins = [old for old in earlier if old.rank == new.rank and old.digest != new.digest]
        slots = {each.address for each in (*twins, new)}
        for old in twins:
            if len(slots) > 2 or not _one_release(old, new):
                renamed = new.image_name and new.image_name != old.image_name and self.policy
                advice = " (to sign several images, list their names as `images`)" * bool(renamed)
                yield (
                    f"version {new.version} is signed already, for another image with the digest "
                    f"{old.digest[:16]}{advice}"
                )
                return

    def _wrong_counter(self, new: Release, earlier: list[Release]) -> Iterator[str]:
        policy, counter = self.policy, _counter(new)
        before = max([self._minimums(new).min_counter, *map(_counter, earlier)])
        major, minor, revision, _ = new.rank
        follows_version = counter == (major << _MAJOR_SHIFT) + (minor << 16) + revision
        majors = (counter >> _MAJOR_SHIFT) - (before >> _MAJOR_SHIFT)
        rise = f"the security counter rises from {before} to {counter}"
        harm = "a device that takes it refuses every lower one for good"
        if counter < before:
            now = "none" if new.security_counter is None else counter
            yield f"the security counter falls from {before} to {now}"
        elif policy is None:
            if (majors if follows_version else counter - before) > _USUAL_STEP:
                yield f"{rise}, and {harm}"
        elif policy.counter_step != "auto":
            if counter - before > policy.counter_step:
                yield f"{rise}, but counter_step is {policy.counter_step} ({harm})"
        elif not follows_version:
            if new.role != BOOTLOADER or new.security_counter is not None:
                yield f"the image needs {option('--security-counter')} auto"
        elif majors > 1:
            yield f"{rise}, which is more than one major version ({harm})"

    def _minimums(self, new: Release) -> Policy:
        """The policy's minimums are the application's. A bootloader has numbers of its own."""
        return self.policy if self.policy and new.role != BOOTLOADER else Policy()


def _counter(release: Release) -> int:
    return release.security_counter or 0


def _one_release(one: Release, other: Release) -> bool:
    """Whether two images of one version are files of one release."""
    if one.security_counter != other.security_counter:
        return False
    if one.address != other.address:  # linked for two slots
        return None not in (one.address, other.address)
    return one.encryption != other.encryption and one.firmware == other.firmware


def combined(candidates: Iterable[Rules | None]) -> Rules | None:
    """The first policy among these, with the releases that any of them knows."""
    known = [each for each in candidates if each]
    policy = next((each.policy for each in known if each.policy), None)
    return Rules(policy).after(new for each in known for new in each.latest) if known else None
