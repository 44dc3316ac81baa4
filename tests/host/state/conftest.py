import pytest

from tests.support.state_sites import Site


@pytest.fixture(autouse=True)
def own_tpm_only(monkeypatch, tmp_path):
    monkeypatch.setenv("TPM2TOOLS_TCTI", f"swtpm:path={tmp_path}/no-tpm")


@pytest.fixture(params=["sqlite", "postgresql"])
def make_site(request, tmp_path):
    """Makes sites on each back end in turn."""
    server = request.getfixturevalue("server") if request.param == "postgresql" else None
    return lambda name, home=None: Site(tmp_path, name, server, home)


@pytest.fixture
def site(make_site):
    """A new key of 32 leaves, on each back end in turn."""
    return make_site("first").create()


@pytest.fixture
def local(tmp_path):
    """An empty site whose ledger will be a file."""
    return Site(tmp_path, "local")
