"""The `plan` command."""

from __future__ import annotations

import re
from dataclasses import asdict
from pathlib import Path

import click

from ..errors import UsageError
from ..planning import Target
from ..planning.candidates import Candidate, Needs, Planner, Point, known_types
from ..planning.plot import PICTURE_FORMATS, duration, picture, text_plot
from ..planning.speed import Speed
from ..schemes import parse_type
from ..schemes.native import kernel_name
from ..support.files import check_writable, write_atomically
from . import common
from .target_options import board_option, profile_option

_CURVE_BITS = range(0, 41, 4)
_TIME_UNITS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_SIZE_UNITS = {"": 1, "k": 1 << 10, "kib": 1 << 10, "m": 1 << 20, "mib": 1 << 20}
_HEADINGS = ("Type", "Bytes", "Capacity", "Keygen", "--tune", "Signing", "Steps", "ms", "Untuned")


def _quantity(text: str, units: dict[str, float] | dict[str, int], example: str) -> float:
    match = re.fullmatch(r"(0x[0-9a-f]{1,15}|\d{1,15}(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if match and match[2] in units:
        number = int(match[1], 16) if match[1].startswith("0x") else float(match[1])
        if number > 0:
            return number * units[match[2]]
    raise click.BadParameter(f"{text!r} is not a positive amount such as {example}")


def _seconds(context: click.Context, option: click.Parameter, text: str) -> float:
    return _quantity(text, _TIME_UNITS, "30s, 10m or 2h")


def _size(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    return None if text is None else max(1, int(_quantity(text, _SIZE_UNITS, "4096, 0x1000 or 4K")))


@click.command(
    epilog=common.examples(
        "plan --releases 5000 --room 4K --sign-time 1m",
        "plan --board stm32f4_disco --image-size 256K --plot plan.png",
        "plan -t lms-sha256-h15-w4 -t xmss-sha2-16-256 --json",
    )
)
@click.option(
    "--releases",
    type=click.IntRange(min=1),
    metavar="COUNT",
    default=10_000,
    show_default=True,
    help="The signatures that the key must make in its life, spares and test builds included.",
)
@click.option(
    "--room",
    metavar="BYTES",
    callback=_size,
    help="What the slot has free for the TLV area, after the largest image and the trailer.",
)
@click.option(
    "--sign-time",
    metavar="TIME",
    default="10s",
    show_default=True,
    callback=_seconds,
    help="How long one signature may take.",
)
@click.option(
    "--keygen-time",
    metavar="TIME",
    default="10m",
    show_default=True,
    callback=_seconds,
    help="How long making the key may take.",
)
@board_option
@click.option(
    "--mhz", type=click.IntRange(1, 10_000), metavar="MHZ", help="Its clock, if not the usual one."
)
@profile_option
@click.option(
    "--image-size", metavar="BYTES", callback=_size, help="Add the time to hash such an image."
)
@click.option(
    "-t",
    "--type",
    "names",
    metavar="TYPE",
    multiple=True,
    help="Compare just these types, and say which needs they fail.",
)
@click.option("--all", "every_hash", is_flag=True, help="List SHAKE and SHA-512 types too.")
@click.option(
    "--plot",
    type=common.FILE,
    help="Draw boot time against signing time in this PNG, SVG or PDF file. Needs matplotlib.",
)
@common.json_option
def plan(
    releases: int,
    room: int | None,
    sign_time: float,
    keygen_time: float,
    board: str,
    mhz: int | None,
    profile: str,
    image_size: int | None,
    names: tuple[str, ...],
    every_hash: bool,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Find which key, and how much tuning, suit a project.

    Signing and keygen times are measured on this machine. Times on the board are modelled.
    """
    form = _picture_format(plot) if plot else ""
    target, speed = Target(board, profile, mhz), Speed()
    planner = Planner(Needs(releases, room, sign_time, keygen_time), target, speed)
    if names:
        found = [planner.assess(parse_type(name)) for name in names]
    else:
        found = _choose(planner, every_hash)
    image_ms = target.image_milliseconds(image_size or 0)
    curves = {candidate.type.name: _curve(planner, candidate) for candidate in found}
    verifier = f"{board} at {target.clock:g} MHz, {profile} profile"
    if plot:
        write_atomically(plot, picture(curves, image_ms, verifier, form))
    if as_json:
        setting = {"board": board, "mhz": target.clock, "profile": profile, "image_ms": image_ms}
        machine = {"kernel": kernel_name(), "threads": speed.threads}
        candidates = [_document(candidate, curves[candidate.type.name]) for candidate in found]
        common.print_json({**setting, **machine, "candidates": candidates})
        return

    common.print_fields(
        {
            "Signer": f"{kernel_name()} kernel, {speed.threads} threads (measured)",
            "Verifier": f"{verifier} (modelled)",
            "Image hash": f"{image_ms:.1f} ms, on top of the times below" if image_size else None,
        }
    )
    _print_table(found)
    click.echo(f"\nTime at boot against signing time, for {found[0].type}:")
    click.echo("\n".join(text_plot(curves[found[0].type.name], image_ms)))


def _picture_format(path: Path) -> str:
    form = path.suffix[1:].lower()
    if form not in PICTURE_FORMATS:
        raise UsageError(f"the name of the plot must end in one of {', '.join(PICTURE_FORMATS)}")
    check_writable(path)
    return form


def _choose(planner: Planner, every_hash: bool) -> list[Candidate]:
    types = known_types(every_hash)
    if found := planner.choose(types):
        return found
    nearest = min(types, key=lambda one: (len([*planner.shortfalls(one)]), one.signature_size))
    reasons = " and ".join(planner.shortfalls(nearest))
    raise UsageError(f"no key type meets these needs; the nearest, {nearest}, fails as: {reasons}")


def _curve(planner: Planner, candidate: Candidate) -> list[Point]:
    bits = {*_CURVE_BITS, candidate.tuned.bits} if candidate.type.stateful else {0}
    return [planner.point(candidate.type, amount) for amount in sorted(bits)]


def _document(candidate: Candidate, curve: list[Point]) -> dict[str, object]:
    return {
        "key_type": candidate.type.name,
        "signature_size": candidate.type.signature_size,
        "capacity": candidate.type.capacity,
        "keygen_seconds": candidate.keygen_seconds,
        "untuned": asdict(candidate.untuned),
        "tuned": asdict(candidate.tuned),
        "shortfalls": candidate.shortfalls,
        "curve": [asdict(point) for point in curve],
    }


def _cells(candidate: Candidate) -> tuple[str, ...]:
    key_type, tuned = candidate.type, candidate.tuned
    capacity = f"2^{key_type.height}" if key_type.height > 25 else f"{key_type.capacity or 0:,}"
    return (
        key_type.name,
        f"{key_type.signature_size:,}",
        capacity if key_type.stateful else "unlimited",
        duration(candidate.keygen_seconds),
        str(tuned.bits) if key_type.stateful else "-",
        duration(tuned.sign_seconds),
        "-" if tuned.steps is None else f"{tuned.steps:,.0f}",
        f"{tuned.verify_ms:.1f}",
        f"{candidate.untuned.verify_ms:.1f}",
    )


def _print_table(found: list[Candidate]) -> None:
    rows = [_HEADINGS, *map(_cells, found)]
    remarks = ["", *(", ".join(candidate.shortfalls) for candidate in found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo()
    for row, remark in zip(rows, remarks, strict=True):
        numbers = [cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True)]
        click.echo("  ".join([row[0].ljust(widths[0]), *numbers, remark]).rstrip())
    click.echo("Steps and ms are the verifier's means with that tuning; Untuned is the ms without.")
