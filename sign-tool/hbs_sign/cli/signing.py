"""What `sign` and `sign-file` share: the options of a private key, and the report."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..keys.result import SignResult
from ..schemes import Progress, Tuning
from ..schemes.tuning import DEVICES, MAX_BITS
from . import common
from .common import Function


def key_signer_options(default_bits: int) -> Callable[[Function], Function]:
    options = [
        click.option(
            "--tune",
            metavar="BITS",
            type=click.IntRange(0, MAX_BITS),
            help="Try 2^BITS counters for the signature that verifies fastest; 0 does not tune. "
            f"The default is {default_bits}, or no limit with --tune-time or --tune-steps.",
        ),
        click.option(
            "--tune-time", metavar="SECONDS", type=float, help="End the search after this time."
        ),
        click.option(
            "--tune-steps",
            metavar="STEPS",
            type=int,
            help="End the search once the verifier needs at most this many chain steps.",
        ),
        click.option(
            "--tune-device",
            type=click.Choice(DEVICES),
            # With no limit given, the search on a GPU is the command's default one.
            callback=lambda _, __, name: (
                Tuning(default_bits, device=name) if name == "gpu" else None
            ),
            help="Search on the CPU, which is the default, or on a GPU through OpenCL.",
        ),
        click.option("--release", is_flag=True, help="Allow spending a leaf of a release key."),
        common.state_option,
        common.passphrase_option,
        common.share_option,
        common.json_option,
    ]

    def decorate(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def key_use(given: dict[str, Any], keys: list[Path], progress: Progress | None) -> dict[str, Any]:
    """The arguments of an operation that the options above stand for."""
    limits = bits, seconds, steps = given["tune"], given["tune_time"], given["tune_steps"]
    tuning = given["tune_device"]
    if limits != (None, None, None):
        tuning = Tuning(bits or 0, seconds, steps, (tuning or Tuning()).device)
    return {
        "tuning": tuning,
        "passphrase": common.passphrases(given["passphrase_file"], keys),
        "release": given["release"],
        "state": given["state"],
        "progress": progress,
        "protect": common.present(given["passphrase_file"]),
    }


def report(result: SignResult, output: Path, as_json: bool, to_stderr: bool) -> None:
    if as_json:
        fields = dataclasses.asdict(result)
        del fields["signature"]
        common.print_json({"output": output, **fields}, to_stderr)
        return
    lines = [f"Signed {output} with {result.key_type}"]
    if result.leaf is not None:
        lines.append(_leaf_line(result))
    elif result.remaining is not None:
        lines.append(f"Signatures left: {result.remaining}")
    if result.steps is not None:
        lines.append(_steps_line(result.steps, result))
    click.echo("\n".join(lines), err=to_stderr)


def _leaf_line(result: SignResult) -> str:
    line = f"Leaf {result.leaf}"
    if result.reused:
        line += " (signed before, so no leaf was spent)"
    if result.remaining is not None:
        line += f", {result.remaining} signature{'' if result.remaining == 1 else 's'} left"
    return line


def _steps_line(steps: int, result: SignResult) -> str:
    line = f"Verifier steps: {steps}"
    if result.counter is None:
        return f"{line}, untuned"
    if not result.untuned_steps:
        return f"{line}, tuned"
    saved = result.untuned_steps - steps
    return f"{line}, {saved} saved ({saved / result.untuned_steps:.0%} of {result.untuned_steps})"
