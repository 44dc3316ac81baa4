import pytest

from tests.support.build_folder import Keys, Workspace


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return Keys(tmp_path_factory.mktemp("keys"))


@pytest.fixture
def plain(tmp_path, keys):
    return Workspace(tmp_path, keys)


@pytest.fixture
def hybrid(tmp_path, keys):
    return Workspace(tmp_path, keys, hybrid=True)
