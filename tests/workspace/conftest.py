"""Tests of the build system. They drive west, so they run only inside a Zephyr workspace."""

from pathlib import Path

import pytest

from tests.workspace.project import Project, require_workspace


@pytest.fixture
def project(tmp_path):
    require_workspace()
    return Project(Path(tmp_path))
