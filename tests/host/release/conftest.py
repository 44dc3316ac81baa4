import shutil
from pathlib import Path

import pytest

from tests.support import release
from tests.support.firmware import firmware


@pytest.fixture(scope="session")
def released():
    return release.released()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has a folder with three firmware files, and witnesses of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TPM2TOOLS_TCTI", f"swtpm:path={tmp_path}/no-tpm")
    for seed, name in enumerate("abc"):
        Path(f"{name}.bin").write_bytes(firmware(seed=seed))
    return tmp_path


@pytest.fixture
def altered(released, tmp_path):
    """Makes a copy of the release with some text replaced, to show that a check can fail."""

    def make(*edits):
        copy = shutil.copytree(released.tree.parent, tmp_path / "altered")
        for name, old, new in edits:
            text = (copy / name).read_text(encoding="utf-8")
            assert old in text
            (copy / name).write_text(text.replace(old, new), encoding="utf-8")
        return release.Version(copy / "tree", copy / "packages")

    return make
