import shutil

import pytest

from tools.proof.prove import VERIFIER


@pytest.fixture
def plant(tmp_path):
    """Copy the verifier with one bug in it, and return the changed file."""

    def plant(name, right, wrong):
        source = shutil.copytree(VERIFIER, tmp_path / "hbs") / "src" / name
        text = source.read_text()
        assert text.count(right) == 1, f"{name} has changed: choose another place for this bug"
        source.write_text(text.replace(right, wrong))
        return source

    return plant
