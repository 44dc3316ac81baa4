"""A released sign-tool, built from the project's own history."""

from __future__ import annotations

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class MissingHistoryError(Exception):
    """The checkout is shallow, or no Git checkout at all."""


def build_release(commit: str) -> Path:
    """A folder under build/, made on first use, with the commit's `tree` and its `packages`."""
    folder = ROOT / "build" / f"release-{commit}"
    if not folder.is_dir():
        _require_history(commit)
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _build(commit, Path(scratch, "new"))
            with contextlib.suppress(OSError):  # another process was first
                Path(scratch, "new").rename(folder)
    return folder


def _require_history(commit: str) -> None:
    probe = ["git", "cat-file", "-e", f"{commit}^{{commit}}"]
    with contextlib.suppress(FileNotFoundError):
        if subprocess.run(probe, cwd=ROOT, capture_output=True).returncode == 0:
            return
    raise MissingHistoryError(
        f"the released commit {commit} is not in this checkout; run `git fetch --unshallow`"
    )


def _build(commit: str, folder: Path) -> None:
    tree, packages = folder / "tree", folder / "packages"
    tree.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
    install = ["pip", "install", "--quiet", "--no-deps", "--target", str(packages), str(tree)]
    subprocess.run([sys.executable, "-m", *install], check=True)
