"""An interrupted or refused command, followed by a different one, never frees a leaf twice."""

import contextlib
import sqlite3
from pathlib import Path
from unittest import mock

import pytest

import hbs_sign
from hbs_sign.errors import RollbackError, StateError, UsageError
from hbs_sign.ledger import creation, exporting, importing, recovery, signing
from hbs_sign.ledger.creation import create_key
from hbs_sign.ledger.exports import ExportFile
from hbs_sign.ledger.openkey import OpenKey
from hbs_sign.schemes import Tuning
from hbs_sign.support.message import Message

LMS = "lms-sha256-h5-w4"


@pytest.fixture(autouse=True)
def become(tmp_path, monkeypatch):
    """Switch to another user, who has another witness."""

    def switch(user):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / f"home-{user}"))

    monkeypatch.chdir(tmp_path)
    switch("owner")
    return switch


@contextlib.contextmanager
def interrupted_export(*, after_writing):
    write = exporting.write_atomically

    def stop(*arguments, **options):
        if after_writing:
            write(*arguments, **options)
        raise KeyboardInterrupt

    with mock.patch.object(exporting, "write_atomically", stop), pytest.raises(KeyboardInterrupt):
        yield


def sign(key, message):
    with OpenKey(key) as opened:
        return signing.sign(opened, Message(message), Tuning()).leaf


def test_resume_writes_the_channel_that_was_asked_for():
    create_key("key", "hss-sha256-h5-w4+h5-w4")
    with interrupted_export(after_writing=True):
        exporting.delegate(OpenKey("key"), Path("alpha"), "alpha")
    for output, name in (("beta", "beta"), ("alpha", "beta"), ("beta", "")):
        with pytest.raises(UsageError, match="alpha for alpha"):
            exporting.delegate(OpenKey("key"), Path(output), name, resume=True)

    with interrupted_export(after_writing=False):
        exporting.delegate(OpenKey("key"), Path("beta"), "beta")
    exporting.delegate(OpenKey("key"), Path("beta"), "beta", resume=True)
    assert not ExportFile("beta").export.leaves & ExportFile("alpha").export.leaves


def test_an_export_that_was_merged_back_cannot_be_resumed():
    create_key("key", LMS)
    with interrupted_export(after_writing=True):
        exporting.move(OpenKey("key"), Path("export"))
    importing.merge(OpenKey("key"), ExportFile("export"))
    Path("export").unlink()
    with pytest.raises(UsageError, match="no such interrupted move"):
        exporting.move(OpenKey("key"), Path("export"), resume=True)


def test_an_export_that_is_taken_during_the_passphrase_prompt(become):
    create_key("key", LMS)
    exporting.split(OpenKey("key"), Path("export"), 4)
    opened_early = ExportFile("export")
    become("quick")
    hbs_sign.import_key("quick", "export")
    become("slow")
    with pytest.raises(RollbackError, match="marked as taken"):
        importing.import_key(OpenKey("slow", key=opened_early.export.key), opened_early)


def test_of_two_simultaneous_claims_the_second_loses():
    create_key("key", LMS)
    exporting.split(OpenKey("key"), Path("export"), 4)
    mark = ExportFile.mark

    def rival_first(self, fields):
        mark(self, {"claim": "rival/0"})
        mark(self, fields)

    with mock.patch.object(ExportFile, "mark", rival_first), pytest.raises(RollbackError):
        hbs_sign.import_key("loser", "export")
    assert ExportFile("export").read_marks()[0].claim == "rival/0"


def test_a_resumed_keygen_cannot_start_a_second_ledger():
    stop = mock.patch.object(creation._Seed, "withdraw_ticket", side_effect=KeyboardInterrupt)
    with stop, pytest.raises(KeyboardInterrupt):
        create_key("key", LMS)
    with pytest.raises(StateError, match="began this key's ledger at"):
        create_key("key", LMS, state="other.db")
    create_key("key", LMS)
    assert sign("key", b"release") == 0


def test_a_refused_recovery_stays_refused(become):
    create_key("key", LMS)
    become("successor")
    recovery.recover_by_skipping(OpenKey("key"), 0, confirm=True)
    sign("key", b"unseen by the owner")
    with contextlib.closing(sqlite3.connect("key.state")) as ledger, ledger:
        ledger.execute("UPDATE hbs_records SET hash = '0' WHERE number = 1")

    become("owner")
    for _ in range(2):
        with pytest.raises(RollbackError, match="does not know the ledger"):
            recovery.recover_from_witness(OpenKey("key"))


def test_a_key_is_never_taken_for_a_damaged_ledger():
    create_key("key", LMS)
    with pytest.raises(UsageError, match="`state` takes a ledger"):
        recovery.recover_from_witness(OpenKey("key", state="key"))
    assert sign("key", b"release") == 0
