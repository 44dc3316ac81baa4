"""The released sign-tool, built from the project's own history, and today's, as programs to run."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.tool import Outcome
from tools.rigs.release import ROOT, MissingHistoryError, build_release

COMMIT = "dee64b6"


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
    try:
        folder = build_release(COMMIT)
    except MissingHistoryError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))
    version = Version(folder / "tree", folder / "packages")
    imported = version.python("-c", "import hbs_sign; print(hbs_sign.__file__)")
    assert imported.out.startswith(str(folder)), imported.err
    return version
