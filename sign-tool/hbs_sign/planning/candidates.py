"""The key types that meet a project's needs, and how far each can be tuned."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..image.layout import AREA_LIMIT, AREA_OVERHEAD
from ..schemes import KeyType
from ..schemes.registry import SCHEMES
from ..schemes.tuning import MAX_BITS
from .boot_cost import Target, verify_cost
from .speed import Speed


@dataclass(frozen=True)
class Needs:
    releases: int
    #: The bytes free for the TLV area; None if the slot is no limit.
    room: int | None
    sign_seconds: float
    keygen_seconds: float


@dataclass(frozen=True)
class Point:
    """One amount of tuning: the time to sign, and the mean cost to verify."""

    bits: int
    sign_seconds: float
    steps: float | None
    verify_ms: float


@dataclass(frozen=True)
class Candidate:
    type: KeyType
    keygen_seconds: float
    untuned: Point
    #: The most tuning that the wait allows.
    tuned: Point
    #: The needs that it fails, in words.
    shortfalls: tuple[str, ...]


class Planner:
    def __init__(self, needs: Needs, target: Target, speed: Speed) -> None:
        self._needs = needs
        self._target = target
        self._speed = speed

    def point(self, key_type: KeyType, bits: int) -> Point:
        seconds = self._speed.signing(key_type)
        if bits:
            seconds += 2**bits / self._speed.counters_per_second(key_type)
        steps = key_type.expected_steps(bits) if key_type.tunable else None
        return Point(bits, seconds, steps, verify_cost(key_type, steps, self._target).milliseconds)

    def assess(self, key_type: KeyType) -> Candidate:
        untuned = self.point(key_type, 0)
        spare = self._needs.sign_seconds - untuned.sign_seconds
        counters = spare * self._speed.counters_per_second(key_type) if key_type.tunable else 0
        tuned = self.point(key_type, min(int(math.log2(max(counters, 1))), MAX_BITS))
        keygen = self._speed.keygen(key_type)
        return Candidate(key_type, keygen, untuned, tuned, tuple(self.shortfalls(key_type)))

    def shortfalls(self, key_type: KeyType) -> Iterator[str]:
        """The needs that a type fails. Those that take no measuring come first."""
        needs = self._needs
        if (key_type.signature_limit or math.inf) < needs.releases:
            yield "too few signatures"
        if key_type.signature_size + AREA_OVERHEAD > min(needs.room or AREA_LIMIT, AREA_LIMIT):
            yield "too large"
        if self._speed.keygen(key_type) > needs.keygen_seconds:
            yield "slow to generate"
        if self._speed.signing(key_type) > needs.sign_seconds:
            yield "slow to sign"

    def choose(self, types: Iterable[KeyType]) -> list[Candidate]:
        """The best of each series that meets the needs, fastest to verify first."""
        best: dict[object, KeyType] = {}
        for key_type in sorted(types, key=lambda key_type: key_type.signature_size):
            series = key_type.series
            if series not in best and not any(self.shortfalls(key_type)):
                best[series] = key_type
        return sorted(map(self.assess, best.values()), key=lambda found: found.tuned.verify_ms)


def known_types(every_hash: bool, draft: bool = False) -> list[KeyType]:
    """The types to choose from. Unless `every_hash`, those that use SHA-256 alone."""
    types = [key_type for scheme in SCHEMES for key_type in scheme.worth_planning()]
    types = [key_type for key_type in types if draft or not key_type.draft]
    return [key_type for key_type in types if every_hash or _uses_only_sha256(key_type)]


def _uses_only_sha256(key_type: KeyType) -> bool:
    return key_type.verification_blocks(0).keys() == {key_type.sha256_path}
