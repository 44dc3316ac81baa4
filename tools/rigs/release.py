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


def build_release(commit: str, root: Path = ROOT) -> Path:
    """A folder under build/, made on first use, with the commit's `tree` and its `packages`."""
    folder = root / "build" / f"release-{commit}"
    if not folder.is_dir():
        _require_history(commit, root)
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _build(commit, root, Path(scratch, "new"))
            with contextlib.suppress(OSError):  # another process was first
                Path(scratch, "new").rename(folder)
    return folder


def _require_history(commit: str, root: Path) -> None:
    probe = ["git", "cat-file", "-e", f"{commit}^{{commit}}"]
    with contextlib.suppress(FileNotFoundError):
        if subprocess.run(probe, cwd=root, capture_output=True).returncode == 0:
            return
    raise MissingHistoryError(
        f"the released commit {commit} is not in this checkout; run `git fetch --unshallow`"
    )


def _build(commit: str, root: Path, folder: Path) -> None:
    tree, packages = folder / "tree", folder / "packages"
    tree.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=root)
    subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
    install = ["pip", "install", "--quiet", "--no-deps", "--target", str(packages), str(tree)]
    subprocess.run([sys.executable, "-m", *install], check=True)
