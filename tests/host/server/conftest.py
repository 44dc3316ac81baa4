import pytest

from tests.support.team import new_team


@pytest.fixture
def team(tmp_path, monkeypatch):
    with new_team(tmp_path, monkeypatch) as made:
        yield made


@pytest.fixture(scope="module")
def shared_team(tmp_path_factory):
    """For a module whose tests share one server."""
    folder = tmp_path_factory.mktemp("team")
    with pytest.MonkeyPatch.context() as patch, new_team(folder, patch) as made:
        yield made
