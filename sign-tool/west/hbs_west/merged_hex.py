"""The files of SB_CONFIG_MERGED_HEX_FILES, which Zephyr can make only if the build signs."""

from __future__ import annotations

import re
from pathlib import Path

from intelhex import IntelHex

from .builds import Build, read_settings


def refresh_merged_hex(build: Build) -> list[Path]:
    """Write the file of each board whose images are all there, and remove the others."""
    if read_settings(build.folder / "zephyr/.config").get("SB_CONFIG_MERGED_HEX_FILES") != "y":
        return []
    inputs: dict[Path, list[Path]] = {}
    for image in build.flashed:
        if file := image.flashed_files().get("hex"):
            board = re.sub(r"[/.@]", "_", image.config["CONFIG_BOARD_TARGET"])
            inputs.setdefault(build.folder / f"merged_{board}.hex", []).append(file)

    for output, files in inputs.items():
        merge(files, output)
    return [output for output in inputs if output.is_file()]


def merge(files: list[Path], output: Path) -> None:
    """Join HEX files if they are all there, and else leave no output."""
    output.unlink(missing_ok=True)
    if all(file.is_file() for file in files):
        merged = IntelHex()
        for file in files:
            part = IntelHex(str(file))
            part.start_addr = None
            merged.merge(part, overlap="replace")
        merged.write_hex_file(str(output))
