"""The `plan` command."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from ..operations.planning import PlannedType, plan_key
from ..planning import BOARDS, CORES, DEFAULT_BOARD
from ..planning.candidates import Point
from ..planning.plot import duration
from . import common
from .target_options import profile_option

_BAR_WIDTH = 40
_TIME_UNITS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_SIZE_UNITS = {"": 1, "k": 1 << 10, "kib": 1 << 10, "m": 1 << 20, "mib": 1 << 20}
_HEADINGS = ("Type", "Bytes", "Capacity", "Keygen", "--tune", "Signing", "Steps", "ms", "Untuned")


class _AnyBoard(click.Choice):  # type: ignore[type-arg]
    """Offers the known boards to a shell's completion, and leaves other names to the operation."""

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> str:
        return str(value)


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
        "plan --core cortex-m0plus --mhz 48",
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
@click.option(
    "--board",
    type=_AnyBoard(list(BOARDS)),
    metavar="BOARD",
    help=f"The board that verifies: {', '.join(BOARDS)}, or any other with --core. Without "
    f"either option, it is {DEFAULT_BOARD}.",
)
@click.option(
    "--core", type=click.Choice(list(CORES)), help="The core of any other board. Needs --mhz."
)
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
@click.option("--draft", is_flag=True, help="List the types of draft standards too.")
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
    board: str | None,
    core: str | None,
    mhz: int | None,
    profile: str,
    image_size: int | None,
    names: tuple[str, ...],
    every_hash: bool,
    draft: bool,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Find which key, and how much tuning, suit a project.

    Signing and keygen times are measured on this machine. Times on the board are modelled, or
    for some cores only estimated from a count of instructions.
    """
    found = plan_key(
        releases=releases,
        room=room,
        sign_time=sign_time,
        keygen_time=keygen_time,
        board=board,
        core=core,
        mhz=mhz,
        profile=profile,
        image_size=image_size,
        types=names,
        every_hash=every_hash,
        draft=draft,
        plot=plot,
    )
    if as_json:
        common.print_json(asdict(found))
        return

    image_hash = f"{found.image_ms:.1f} ms, on top of the times below"
    common.print_fields(
        {
            "Signer": f"{found.kernel} kernel, {found.threads} threads (measured)",
            "Verifier": f"{found.verifier} ({found.basis})",
            "Image hash": image_hash if image_size else None,
        }
    )
    _print_table(found.candidates)
    best = found.candidates[0]
    click.echo(f"\nTime at boot against signing time, for {best.key_type}:")
    click.echo("\n".join(_text_plot(best.curve, found.image_ms)))


def _cells(candidate: PlannedType) -> tuple[str, ...]:
    tuned, capacity = candidate.tuned, candidate.capacity or 0
    signatures = f"2^{capacity.bit_length() - 1}" if capacity > 1 << 25 else f"{capacity:,}"
    return (
        candidate.key_type,
        f"{candidate.signature_size:,}",
        signatures if capacity else "unlimited",
        duration(candidate.keygen_seconds),
        "-" if tuned.steps is None else str(tuned.bits),
        duration(tuned.sign_seconds),
        "-" if tuned.steps is None else f"{tuned.steps:,.0f}",
        f"{tuned.verify_ms:.1f}",
        f"{candidate.untuned.verify_ms:.1f}",
    )


def _text_plot(points: Sequence[Point], image_ms: float) -> list[str]:
    """A bar for each amount of tuning. Dots stand for hashing the image."""
    scale = _BAR_WIDTH / (image_ms + max(point.verify_ms for point in points))
    lines = []
    for point in points:
        boot_ms = image_ms + point.verify_ms
        bar = ("." * round(image_ms * scale)).ljust(round(boot_ms * scale), "#")
        label = f"--tune {point.bits:<2} {duration(point.sign_seconds):>10}"
        lines.append(f"{label}  {bar:<{_BAR_WIDTH}} {boot_ms:.1f} ms")
    return lines


def _print_table(found: Sequence[PlannedType]) -> None:
    rows = [_HEADINGS, *map(_cells, found)]
    remarks = ["", *(", ".join(candidate.shortfalls) for candidate in found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo()
    for row, remark in zip(rows, remarks, strict=True):
        numbers = [cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True)]
        click.echo("  ".join([row[0].ljust(widths[0]), *numbers, remark]).rstrip())
    click.echo("Steps and ms are the verifier's means with that tuning; Untuned is the ms without.")
