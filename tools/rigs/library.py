"""The verifier's sources, and changed copies of them for experiments and planted bugs."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "bootloader" / "hbs"


class Patch(NamedTuple):
    """Replace the only occurrence of `old` in a file of the verifier's src/."""

    file: str
    old: str
    new: str


def patched_copy(folder: Path, patches: Iterable[Patch]) -> Path:
    shutil.copytree(LIBRARY, folder)
    for patch in patches:
        source = folder / "src" / patch.file
        text = source.read_text()
        if text.count(patch.old) != 1:
            raise ValueError(f"{patch.file} does not hold {patch.old!r} exactly once")
        source.write_text(text.replace(patch.old, patch.new))
    return folder
