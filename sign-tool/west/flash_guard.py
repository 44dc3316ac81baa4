"""Stops `west flash` and `west simulate` before they program a build that is not yet signed.

The bootloader is flashed first, often after erasing the chip, so a missing application would
otherwise show only when the device has lost its old one. Zephyr has no hook between its rebuild and
its first runner. It does load the files that module.yml lists as runners, whichever runner is in
use, so this one wraps the method that creates them all.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from runners.core import ZephyrBinaryRunner

sys.path.append(str(Path(__file__).resolve().parent))

from hbs_west.builds import Build, Image

_create = ZephyrBinaryRunner.create.__func__


def images_to_program(folder: Path, args: argparse.Namespace) -> list[Image]:
    """The images whose own files the command is going to program. `folder` is one of them."""
    command = getattr(args, "command", None)
    if command not in ("flash", "simulate"):
        return []
    build = Build.around(folder)
    names_a_file = any(getattr(args, name, None) for name in ("file", "hex_file", "bin_file"))
    if command == "simulate":
        return [image for image in build.flashed if not (names_a_file and image.folder == folder)]
    if names_a_file:
        return []
    if args.domain:
        return [image for image in build.images if image.name in args.domain]
    asked_for = Path(args.build_dir or ".").resolve()
    return build.images_in(folder) if asked_for == folder else build.flashed


def create(runner: type, cfg: Any, args: argparse.Namespace) -> Any:
    images = images_to_program(Path(cfg.build_dir).resolve(), args)
    if unsigned := [image.name for image in images if image.awaits_signing()]:
        raise RuntimeError(
            f"nothing was programmed, because {' and '.join(unsigned)} must be signed first; "
            "run `west hbs-sign`"
        )
    return _create(runner, cfg, args)


ZephyrBinaryRunner.create = classmethod(create)
