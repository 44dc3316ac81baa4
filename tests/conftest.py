import pytest

from tests.support import vectors
from tools.rigs.environment import user_settings


def pytest_addoption(parser):
    parser.addoption("--tall", action="store_true", help="also run the tests of tall trees")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--tall"):
        for item in items:
            if item.get_closest_marker("tall"):
                item.add_marker(pytest.mark.skip(reason="takes minutes or hours; pass --tall"))


def pytest_unconfigure(config):
    """This runs after pytest's own summary, so the line is the last that the user sees."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not vectors.FOLDER.is_dir() and not hasattr(config, "workerinput"):
        reporter.write_line(
            "The public test vectors were absent, so no test compared the code with them. "
            "docs/reference/evidence.md says where they come from."
        )


@pytest.fixture(scope="session", autouse=True)
def own_state_only(tmp_path_factory):
    """Keep the tests out of the user's own witnesses, ledgers and databases."""
    with pytest.MonkeyPatch.context() as patch:
        for name in user_settings():
            patch.delenv(name)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state-home")))
        yield
