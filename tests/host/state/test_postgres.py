"""What only a database server can do to a ledger."""

import contextlib
import itertools
import select
import shutil
import socket
import tempfile
import threading
import time
from pathlib import Path

import pytest

from hbs_sign.errors import RollbackError, SignToolError, StateError
from hbs_sign.ledger import signing
from hbs_sign.schemes import Tuning
from hbs_sign.support.message import Message
from tests.support import tool
from tests.support.state_sites import Site
from tools.rigs.postgres import Server, running_server
from tools.rigs.sites import SMALL, fresh_message

SOCKET = ".s.PGSQL.5432"


@pytest.fixture
def site(server, tmp_path):
    return Site(tmp_path, "first", server).create()


def new_runner(site, number):
    """A machine that has the key file and nothing else."""
    runner = Site(site.folder.parent, f"runner{number}")
    runner.state = site.state
    shutil.copy(site.key, runner.key)
    return runner


def relay(listener, server, commit, arrives):
    """Pass one connection on to the server, and cut it at the given COMMIT."""
    client, _ = listener.accept()
    commits = itertools.count()
    with client, socket.socket(socket.AF_UNIX) as upstream:
        upstream.connect(str(server.folder / SOCKET))
        listener.close()
        while True:
            source = select.select([client, upstream], [], [])[0][0]
            data = source.recv(1 << 16)
            if source is client and b"COMMIT\0" in data and next(commits) == commit:
                if arrives:
                    upstream.sendall(data)
                    upstream.recv(1 << 16)
                return
            if not data:
                return
            (upstream if source is client else client).sendall(data)


@contextlib.contextmanager
def cut_at_commit(site, commit, arrives):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(Path(folder, SOCKET)))
        listener.listen()
        thread = threading.Thread(target=relay, args=(listener, site.server, commit, arrives))
        thread.daemon = True
        thread.start()
        direct, site.state = site.state, site.server.url(site.name, folder)
        yield
        site.state = direct
        thread.join()


@contextlib.contextmanager
def running_standby(primary):
    standby = Server(primary.folder / "standby")
    primary.run_as_owner("mkdir", standby.folder)
    primary.run("pg_basebackup", "--write-recovery-conf", "-N", "-c", "fast", "-D", standby.data)
    standby.start()
    try:
        yield standby
    finally:
        standby.stop("immediate")


def catch_up(standby, primary):
    (position,) = primary.execute("postgres", "SELECT pg_current_wal_flush_lsn()")
    query = "SELECT pg_last_wal_replay_lsn() >= %s"
    while standby.execute("postgres", query, position) != [(True,)]:
        time.sleep(0.01)


def test_short_lived_runners_share_a_key(site, monkeypatch):
    assert [new_runner(site, number).leaf() for number in range(3)] == [0, 1, 2]
    assert not site.ledger.exists()
    assert tool.run("status", "-k", site.key).code == 6
    monkeypatch.setenv("HBS_STATE", site.state)
    assert tool.run("status", "-k", site.key, "--json").json["used"] == 3


@pytest.mark.parametrize(
    ("commit", "arrives", "next_leaf", "stored"),
    [(1, False, 0, False), (1, True, 1, False), (2, False, 1, False), (2, True, 0, True)],
    ids=["reservation lost", "reservation kept", "signature lost", "signature kept"],
)
def test_a_connection_lost_at_commit_yields_no_signature(site, commit, arrives, next_leaf, stored):
    with cut_at_commit(site, commit, arrives), pytest.raises(StateError, match="cannot use"):
        site.sign(b"release")
    receipt = site.sign(b"release")
    assert (receipt.leaf, receipt.reused) == (next_leaf, stored)
    assert site.do("audit")["findings"] == []


def test_a_crashed_server_remembers_every_leaf(site, server):
    # Left to itself, this server would not write a commit to disk for ten seconds.
    server.stop()
    server.start("-c synchronous_commit=off -c wal_writer_delay=10s")
    with site.open() as key:

        def leaf():
            return signing.sign(key, Message(fresh_message()), Tuning()).leaf

        assert [leaf(), leaf()] == [0, 1]
        server.stop("immediate")
        try:
            with pytest.raises(StateError, match="cannot use"):
                leaf()
        finally:
            server.start()
        assert leaf() == 2
        server.stop()
        server.start()
        assert leaf() == 3


def test_a_server_without_fsync_is_refused(site, server):
    server.stop()
    server.start("-c fsync=off")
    try:
        with pytest.raises(StateError, match="fsync off"):
            site.sign()
    finally:
        server.stop()
        server.start()


def test_a_restored_dump_is_refused_even_by_a_runner_without_a_witness(server, tmp_path):
    site = Site(tmp_path, "dumped", server).create()
    reserve = site.split(8, tmp_path / "reserve")
    server.run("pg_dump", "--clean", "-f", "dump.sql", "dumped")
    site.sign()
    server.execute("dumped", "VACUUM (FULL, FREEZE)")  # upkeep is no restore
    assert new_runner(site, 0).leaf() == 1
    server.run("psql", "-f", "dump.sql", "dumped")
    with pytest.raises(RollbackError, match=r"database .* was restored"):
        new_runner(site, 1).sign()
    assert site.run("recover", "--from-witness").code == 7
    new_runner(site, 2).do("recover", reserve)
    assert [site.leaf(), new_runner(site, 3).leaf()] == [24, 25]


def test_rows_loaded_back_into_the_same_tables_are_refused(site):
    site.restore(site.back_up())
    with pytest.raises(RollbackError):
        new_runner(site, 0).sign()
    new_runner(site, 1).do("recover", "--skip", 3, "--yes")
    assert site.leaf() == 3


def test_a_copied_database_is_refused(server, tmp_path):
    site = Site(tmp_path, "original", server).create()
    server.execute("postgres", "CREATE DATABASE duplicate TEMPLATE original")
    site.state = server.url("duplicate")
    with pytest.raises(RollbackError):
        new_runner(site, 0).sign()


@pytest.mark.usefixtures("server")
def test_a_restored_server_is_caught_by_a_witness_or_by_its_new_timeline(tmp_path):
    with running_server() as own:
        site = Site(tmp_path, "first", own).create()
        own.stop()
        own.run_as_owner("cp", "-a", own.data, own.folder / "backup")
        own.start()
        site.sign()
        own.stop()
        own.data = own.folder / "backup"
        own.start()
        with pytest.raises(RollbackError, match="witness saw"):
            site.sign()
        assert new_runner(site, 0).status().used == 0  # the documented blind spot

        own.stop()
        own.run_as_owner("touch", own.data / "standby.signal")
        own.start()
        with pytest.raises(StateError):
            new_runner(site, 1).sign()
        own.run("pg_ctl", "promote", "-w", "-D", own.data)
        with pytest.raises(RollbackError, match="failed over"):
            new_runner(site, 2).sign()


@pytest.mark.usefixtures("server")
def test_a_base_backup_is_caught_by_a_role_that_may_see_its_label(tmp_path):
    grant = "GRANT EXECUTE ON FUNCTION pg_stat_file(text, boolean)"
    with running_server() as own:
        blind, site, late = (Site(tmp_path, name, own) for name in ("blind", "first", "late"))
        own.execute("first", f"{grant} TO signer")
        assert grant in blind.run("keygen", "-t", SMALL).err
        (note,) = site.do("keygen", "-t", SMALL)["notes"]
        assert "snapshot" in note and grant not in note
        late.create()  # its records name no backup, like those of an earlier release
        own.execute("late", f"{grant} TO signer")

        for number in range(2):
            backup = own.folder / f"backup{number}"
            time.sleep(number)  # a label tells its time in seconds
            own.run("pg_basebackup", "-N", "-c", "fast", "-D", backup)
            lost = site.leaf()
            own.stop()
            own.data = backup
            own.start()
            for each in (site, late):
                with pytest.raises(RollbackError, match=r"database .* was restored"):
                    new_runner(each, 0).sign()
            assert new_runner(blind, 1).status().used == 0  # the documented blind spot
            new_runner(site, 2).do("recover", "--skip", 1, "--yes")
            own.stop("immediate")  # a crash is no restore
            own.start()
            assert new_runner(site, 3).leaf() == lost + 1


@pytest.mark.usefixtures("server")
def test_a_standby_answers_questions_and_never_signs(tmp_path):
    with running_server() as primary, running_standby(primary) as standby:
        site = Site(tmp_path, "first", primary).create()
        site.sign()
        reader = Site(tmp_path, "reader", home=site.home)
        reader.key, reader.state = site.key, primary.url("first", standby.folder)
        catch_up(standby, primary)
        standby.execute("postgres", "SELECT pg_wal_replay_pause()")
        while standby.execute("postgres", "SELECT pg_get_wal_replay_pause_state()") != [
            ("paused",)
        ]:
            time.sleep(0.01)
        site.sign()

        status = reader.do("status")
        assert (status["used"], "is a standby" in status["warnings"][0]) == (1, True)
        assert reader.do("log")["log"][-1]["leaf"] == 0
        with pytest.raises(StateError, match="name the primary"):
            reader.sign()
        assert "name the primary" in reader.run("recover", "--skip", 0, "--yes").err
        assert site.leaf() == 2


def test_a_server_that_withholds_its_log_position_is_used_with_a_warning(server, tmp_path):
    # Aurora refuses this function. Here it is refused for want of a privilege.
    site = Site(tmp_path, "reticent", server).create()
    server.execute("reticent", "REVOKE EXECUTE ON FUNCTION pg_current_wal_lsn() FROM PUBLIC")
    later = Site(tmp_path, "later")
    later.state = site.state
    assert [site.leaf(), later.create().leaf()] == [0, 0]
    assert any("timeline" in warning for warning in later.status().warnings)
    site.restore(site.back_up())
    with pytest.raises(RollbackError):
        new_runner(site, 0).sign()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://signer:hunter2@{socket}/absent",
        "postgresql://absent:hunter2@{socket}/first",
        "postgresql://signer@{socket}%2Fabsent/first?password=hunter2",
        "postgresql://signer:hunter2%zz@{socket}/first",
        "postgresql://signer:x@hunter2@{socket}/first",
        "postgresql://signer:hunter2@{socket}/first?unknown=1",
        "mysql://signer:hunter2@{socket}/first",
    ],
)
def test_a_password_never_reaches_an_error(site, url):
    site.state = url.format(socket=str(site.server.folder).replace("/", "%2F"))
    with pytest.raises(SignToolError) as caught:
        site.sign()
    assert "hunter2" not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_password_reaches_neither_the_status_nor_the_witness(site):
    site.state = site.state.replace("signer@", "signer:hunter2@")
    site.sign()
    (witness,) = site.home.rglob("*.witness")
    assert "hunter2" not in witness.read_text()
    for outcome in map(site.run, ("status", "audit")):
        assert outcome.code == 0
        assert "hunter2" not in outcome.out + outcome.err


def test_keygen_finds_an_unusable_server_before_any_work(site, local):
    local.state = site.state.replace("/first", "/absent")
    assert local.run("keygen", "-t", SMALL).code == 6
    assert list(local.folder.iterdir()) == []
