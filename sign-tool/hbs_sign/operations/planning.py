"""The operation that finds which key, and how much tuning, suit a project."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..planning import DEFAULT_BOARD, PROFILES, Target
from ..planning.candidates import Candidate, Needs, Planner, Point, known_types
from ..planning.plot import PICTURE_FORMATS, picture
from ..planning.speed import Speed
from ..schemes import KeyType, parse_type
from ..schemes.native import kernel_name
from ..support.arguments import StrPath
from ..support.files import check_writable, write_atomically

_CURVE_BITS = range(0, 41, 4)


@dataclass(frozen=True, kw_only=True)
class PlannedType:
    """One key type, with what it costs untuned and with the most tuning that the wait allows."""

    key_type: str
    signature_size: int
    capacity: int | None
    keygen_seconds: float
    untuned: Point
    tuned: Point
    #: The needs that it fails, in words.
    shortfalls: tuple[str, ...]
    curve: tuple[Point, ...]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Key types for a board, with signing times measured on this machine."""

    board: str
    mhz: float
    profile: str
    image_ms: float
    kernel: str
    threads: int
    candidates: tuple[PlannedType, ...]
    #: The core that was asked for in place of a known board.
    core: str | None = None
    #: What the times on the board rest on, in words.
    basis: str = "modelled"

    @property
    def verifier(self) -> str:
        core = f" with a {self.core}" if self.core not in (None, self.board) else ""
        return f"{self.board}{core} at {self.mhz:g} MHz, {self.profile} profile"


def plan_key(
    *,
    releases: int = 10_000,
    room: int | None = None,
    sign_time: float = 10,
    keygen_time: float = 600,
    board: str | None = None,
    core: str | None = None,
    mhz: float | None = None,
    profile: str = PROFILES[0],
    image_size: int | None = None,
    types: Sequence[str] = (),
    every_hash: bool = False,
    draft: bool = False,
    plot: StrPath | None = None,
) -> Plan:
    """The types that meet the needs, fastest to verify first, or else just the `types` named.

    For a board that has no model, give its `core` and `mhz`. Its name is then only a label.
    """
    form = _picture_format(Path(plot)) if plot else ""
    target, speed = Target(board or core or DEFAULT_BOARD, profile, mhz, core), Speed()
    planner = Planner(Needs(releases, room, sign_time, keygen_time), target, speed)
    found = [planner.assess(parse_type(name)) for name in types]
    found = found or _choose(planner, known_types(every_hash, draft))
    plan = Plan(
        board=target.board,
        core=core,
        basis=target.basis,
        mhz=target.clock,
        profile=profile,
        image_ms=target.image_milliseconds(image_size or 0),
        kernel=kernel_name(),
        threads=speed.threads,
        candidates=tuple(_describe(planner, candidate) for candidate in found),
    )
    if plot:
        curves = {each.key_type: each.curve for each in plan.candidates}
        write_atomically(
            plot, picture(curves, plan.image_ms, f"{plan.verifier}\n({plan.basis})", form)
        )
    return plan


def _picture_format(path: Path) -> str:
    form = path.suffix[1:].lower()
    if form not in PICTURE_FORMATS:
        raise UsageError(f"the name of the plot must end in one of {', '.join(PICTURE_FORMATS)}")
    check_writable(path)
    return form


def _choose(planner: Planner, types: list[KeyType]) -> list[Candidate]:
    if found := planner.choose(types):
        return found
    nearest = min(types, key=lambda one: (len([*planner.shortfalls(one)]), one.signature_size))
    reasons = " and ".join(planner.shortfalls(nearest))
    raise UsageError(f"no key type meets these needs; the nearest, {nearest}, fails as: {reasons}")


def _describe(planner: Planner, candidate: Candidate) -> PlannedType:
    key_type = candidate.type
    bits = {*_CURVE_BITS, candidate.tuned.bits} if key_type.tunable else {0}
    return PlannedType(
        key_type=key_type.name,
        signature_size=key_type.signature_size,
        capacity=key_type.signature_limit,
        keygen_seconds=candidate.keygen_seconds,
        untuned=candidate.untuned,
        tuned=candidate.tuned,
        shortfalls=candidate.shortfalls,
        curve=tuple(planner.point(key_type, amount) for amount in sorted(bits)),
    )
