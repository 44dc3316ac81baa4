import pytest

from tools.rigs.library import Patch, patched_copy


@pytest.fixture
def plant(tmp_path):
    """Copy the verifier with one bug in it, and return the changed file."""

    def plant(name, right, wrong):
        return patched_copy(tmp_path / "hbs", [Patch(name, right, wrong)]) / "src" / name

    return plant
