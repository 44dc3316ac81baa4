"""The released sign-tool, built from the project's own history, and today's, as programs to run."""

import contextlib
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.tool import Outcome

COMMIT = "dee64b6"
ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Version:
    """A source tree, and the folder that its package is imported from if it is not installed."""

    tree: Path
    packages: Path | None = None

    def python(self, *arguments):
        path = {"PYTHONPATH": str(self.packages)} if self.packages else {}
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            env={**os.environ, **path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        return Outcome(done.returncode, done.stdout, done.stderr.decode())

    def run(self, *arguments):
        return self.python("-m", "hbs_sign", *arguments)

    def do(self, *arguments):
        """Run a command that must succeed, and return its JSON."""
        outcome = self.run(*arguments, "--json")
        assert outcome.code == 0, outcome.err
        return outcome.json


TODAY = Version(ROOT)


def released():
    """The release, built on first use and then kept under build/."""
    folder = ROOT / "build" / f"release-{COMMIT}"
    if not folder.is_dir():
        _require_history()
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _build(Path(scratch, "new"))
            with contextlib.suppress(OSError):  # another test process was first
                Path(scratch, "new").rename(folder)
    version = Version(folder / "tree", folder / "packages")
    imported = version.python("-c", "import hbs_sign; print(hbs_sign.__file__)")
    assert imported.out.startswith(str(folder)), imported.err
    return version


def _require_history():
    probe = ["git", "cat-file", "-e", f"{COMMIT}^{{commit}}"]
    with contextlib.suppress(FileNotFoundError):
        if subprocess.run(probe, cwd=ROOT, capture_output=True).returncode == 0:
            return
    reason = f"the released commit {COMMIT} is not in this checkout; run `git fetch --unshallow`"
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def _build(folder):
    tree = folder / "tree"
    tree.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
    install = ["pip", "install", "--quiet", "--no-deps", "--target", folder / "packages", tree]
    subprocess.run([sys.executable, "-m", *install], check=True)
