"""No slip of an operator's loses a file, a key's leaves or the way forward."""

import contextlib
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from tests.support import mishaps, tool
from tests.support.mishaps import files_under
from tests.support.state_sites import TWO_LEVELS, Site
from tools.rigs.sites import SMALL


@pytest.fixture
def refused(tmp_path):
    def check(site, *arguments):
        before, outcome = files_under(tmp_path), site.run(*arguments)
        assert outcome.code and outcome.err.startswith("Error: ")
        assert files_under(tmp_path) == before
        return outcome.err

    return check


@pytest.mark.parametrize("ending", ["", ".cache", ".partial", ".keygen-lock"])
def test_a_ledger_never_takes_the_place_of_the_key_s_own_files(local, tmp_path, refused, ending):
    export, new = local.create().split(8, tmp_path / "export"), Site(tmp_path, "new")
    (tmp_path / "link").symlink_to(new.folder)
    new.state = f"{tmp_path}/link/{new.key.name}{ending}"
    for command in (["import", export], ["keygen", "-t", SMALL]):
        assert "belongs to the key" in refused(new, *command)


@pytest.mark.parametrize("ending", [".cache", ".partial"])
def test_another_key_s_files_never_replace_a_ledger(local, ending):
    local.state = str(local.folder / f"next.key{ending}")
    local.create()
    with local.here():
        tool.run("keygen", "-t", SMALL, "-k", local.folder / "next.key")
    assert local.leaf() == 0


def test_a_key_never_takes_the_place_of_its_ledger_s_journal(local, refused):
    local.key, local.state = local.folder / "db-journal", str(local.folder / "db")
    assert "belongs to the key" in refused(local, "keygen", "-t", SMALL)


@pytest.mark.parametrize("kind", ["text", "database", "cache", "pipe"])
def test_someone_s_file_is_never_taken_for_a_damaged_ledger(local, tmp_path, refused, kind):
    export, file = local.create().split(8, tmp_path / "export"), tmp_path / "theirs"
    if kind == "database":
        with contextlib.closing(sqlite3.connect(file)) as connection:
            connection.execute("CREATE TABLE addresses (name)")
    elif kind == "pipe":
        os.mkfifo(file)
    else:
        file.write_bytes(b"words" if kind == "text" else Path(f"{local.key}.cache").read_bytes())
    local.state = str(file)
    for command in (["recover", "--from-witness"], ["recover", "--skip", 0, "--yes"], ["log"]):
        assert "damaged" not in refused(local, *command)
    for command in (["recover", "--yes"], ["import"], ["merge"]):
        assert "damaged" not in refused(local, *command, export)


def test_a_refused_recovery_sets_nothing_aside_and_makes_nothing(local, tmp_path, refused):
    export = local.create().split(8, tmp_path / "export")
    Site(tmp_path, "taker").do("import", export)
    local.lose_witness()
    for mishap in (lambda: local.restore(b"garbage" * 999), local.lose_ledger):
        mishap()
        for way in (["--from-witness"], ["--skip", 0, "--yes"], [export]):
            refused(local, "recover", *way)


@pytest.mark.parametrize(
    "text",
    [
        "host=127.0.0.1 dbname=keys",
        "Host=127.0.0.1;Password=hunter2",
        "Server=db;Uid=me;PWD = hunter2",
        "host=/run/postgresql password=hunter2",
        "service=keys",
        "postgresql:/me:hunter2@db/keys",
        "POSTGRESQL://me:hunter2@db/keys",
        "jdbc:postgresql:keys",
        "me:hunter2@db:5432",
        "sqlite:keys.db",
        "db:5432",
    ],
)
def test_a_connection_string_is_no_file_name(local, refused, monkeypatch, text):
    monkeypatch.chdir(local.folder)
    local.state = text
    error = refused(local, "keygen", "-t", SMALL)
    assert "connection string" in error and "hunter2" not in error


def test_a_file_may_still_have_such_a_name(local, monkeypatch):
    monkeypatch.chdir(local.folder)
    local.state = "./site=a"
    local.create().state = "site=a"
    assert local.leaf() == 0


def test_skipping_never_takes_every_leaf(site, refused):
    for count in (32, 1000):
        assert "`sign-tool retire`" in refused(site, "recover", "--skip", count, "--yes")
    assert "1 leaves would be left" in refused(site, "recover", "--skip", 31)
    assert site.do("recover", "--skip", 31, "--yes")["remaining"] == 1


def test_a_development_key_outlives_its_ledger(local, refused):
    local.create(development=True).sign()
    local.lose_ledger()
    assert "Confirm with --yes" in refused(local, "recover", "--from-witness")
    local.do("recover", "--from-witness", "--yes")
    assert local.leaf() == 1
    local.lose_ledger()
    local.lose_witness()
    assert "made anew" in refused(local, "recover", "--from-witness", "--yes")
    local.key.rename(local.folder / "old.key")
    assert local.create(development=True).leaf() == 0


EXPORTS = [["move"], ["split", "--leaves", 8], ["delegate", "--name", "sensors"]]


def fail_to_export(site, command, output):
    with mishaps.no_room_for(output):
        assert "--resume" in site.run(*command, "-o", output).err


@pytest.mark.parametrize("command", EXPORTS)
def test_an_export_that_was_never_written_can_go_elsewhere(make_site, tmp_path, command):
    site = make_site("first").create(TWO_LEVELS)
    fail_to_export(site, command, tmp_path / "stick")
    count = site.do(*command, "--resume", "-o", tmp_path / "disk")["count"]
    assert make_site("second").do("import", tmp_path / "disk")["remaining"] == count
    assert site.run(*command, "--resume", "-o", tmp_path / "stick").code == 2


def test_an_export_that_may_have_been_written_goes_elsewhere_only_on_one_s_word(
    local, tmp_path, refused
):
    local.create()
    assert mishaps.killed_at_sync(4, lambda: local.run("move", "-o", tmp_path / "stick"))
    move = ("move", "--resume", "-o", tmp_path / "disk")
    assert str(tmp_path / "stick") in refused(local, *move)
    assert "keep only one" in local.do(*move, "--yes")["warnings"][-1]


@pytest.mark.parametrize("command", EXPORTS)
@pytest.mark.parametrize("way", [["--from-witness"], ["--skip", 0, "--yes"]])
def test_a_failed_export_outlives_a_restore(local, tmp_path, command, way):
    backup, output = local.create(TWO_LEVELS).back_up(), tmp_path / "export"
    fail_to_export(local, command, output)
    local.restore(backup)
    assert "--resume" in local.do("recover", *way)["warnings"][0]
    resume = (*command, "--resume", "-o", output)
    if "--skip" in way:  # which knows less of what became of it
        assert "Confirm with --yes" in local.run(*resume).err
    count = local.do(*resume, "--yes")["count"]
    assert local.status().remaining + count == 1024
    assert Site(tmp_path, "new").do("import", output)["remaining"] == count


def test_an_export_that_was_delivered_is_not_written_again_after_a_restore(local, tmp_path):
    local.create()
    fail_to_export(local, ["split", "--leaves", 8], tmp_path / "export")
    backup = shutil.copy(local.ledger, tmp_path / "backup")
    local.do("split", "--resume", "-o", tmp_path / "export")
    for way in (["--from-witness"], ["--skip", 0, "--yes"]):
        shutil.copy(backup, local.ledger)
        local.do("recover", *way)
        assert local.run("split", "--resume", "--yes", "-o", tmp_path / "again").code == 2


def test_a_password_in_the_wrong_place_is_not_printed():
    assert "hunter2" not in tool.run("status", "-k", "Host=db;Password=hunter2").err
