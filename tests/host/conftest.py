import pytest


@pytest.fixture(scope="session")
def server():
    pytest.importorskip("psycopg", reason="psycopg is not installed")
    from tools.rigs.postgres import find_programs, running_server

    if find_programs() is None:
        pytest.skip("PostgreSQL is not installed")
    with running_server() as running:
        yield running
