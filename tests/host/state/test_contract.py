"""What every ledger promises, on SQLite and on PostgreSQL alike."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hbs_sign.errors import (
    ExhaustedError,
    InputError,
    PolicyError,
    StateError,
    UsageError,
    VerificationError,
)
from hbs_sign.ledger import host, signing
from hbs_sign.ledger.openkey import OpenKey
from hbs_sign.schemes import PrivateKey, Tuning, verifier
from hbs_sign.support.message import Message
from tests.support.state_sites import STATELESS
from tools.rigs.sites import fresh_message


def outcomes(site):
    return [(line["leaf"], line["outcome"]) for line in site.do("log")["log"][1:]]


def test_every_leaf_signs_once_and_then_the_key_is_refused(site):
    for leaf in range(32):
        assert site.status().remaining == 32 - leaf
        message = fresh_message()
        receipt = site.sign(message)
        verifier.verify(site.public, Message(message), receipt.signature)
        assert int.from_bytes(receipt.signature[:4], "big") == leaf
        assert receipt.remaining == 31 - leaf
        assert bool(receipt.warnings) == (receipt.remaining <= 3)
    for _ in range(2):
        with pytest.raises(ExhaustedError):
            site.sign()
    status = site.do("status")
    assert (status["standing"], status["used"], status["remaining"]) == ("exhausted", 32, 0)
    assert site.sign(message).reused


def test_the_leaf_is_in_the_ledger_before_anything_is_computed(site, monkeypatch):
    real, seen = PrivateKey.sign, []

    def watch(signer, leaf, *rest):
        seen.append((leaf, site.sql("SELECT event FROM hbs_records WHERE $KEY ORDER BY number")))
        return real(signer, leaf, *rest)

    monkeypatch.setattr(PrivateKey, "sign", watch)
    site.sign()
    assert seen == [(0, [("created",), ("reserved",)])]


def test_a_digest_takes_a_new_leaf_only_for_more_tuning(site):
    requests = [
        (Tuning(), 0),
        (Tuning(), 0),
        (Tuning(6), 1),
        (Tuning(6), 1),
        (Tuning(4), 1),
        (Tuning(), 0),
        (Tuning(7), 2),
        (Tuning(6), 1),
        (Tuning(8, seconds=3600), 3),
        (Tuning(8, seconds=3600), 3),
    ]
    first = {}
    for tuning, leaf in requests:
        receipt = site.sign(b"one digest", tuning)
        assert (receipt.leaf, receipt.reused) == (leaf, leaf in first)
        assert first.setdefault(leaf, receipt).detached == receipt.detached
    assert site.sign(b"one digest", Tuning(target_steps=first[2].steps)).reused
    assert site.status().used == 4


def test_a_time_budget_is_met_by_a_search_that_took_as_long(local):
    first = local.create().sign(b"one digest", Tuning(seconds=0.05))
    assert local.sign(b"one digest", Tuning(seconds=0.01)).signature == first.signature
    assert local.status().used == 1


def test_threads_get_distinct_leaves_and_share_one_for_one_digest(site):
    with site.open() as key, ThreadPoolExecutor(8) as pool:

        def leaves(messages):
            return list(pool.map(lambda m: signing.sign(key, Message(m), Tuning()).leaf, messages))

        assert sorted(leaves([fresh_message() for _ in range(24)])) == list(range(24))
        assert leaves([b"same"] * 8) == [24] * 8


def test_the_ledger_s_own_lock_is_enough_between_machines(make_site, monkeypatch, tmp_path):
    site = make_site("first").create(development=True)
    monkeypatch.setattr(host, "state_folder", lambda: tmp_path / f"home-{threading.get_ident()}")

    def sign(message):
        with OpenKey(site.key, state=site.state) as key:
            return signing.sign(key, Message(message), Tuning()).leaf

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(sign, [fresh_message() for _ in range(32)])) == list(range(32))


def test_processes_get_distinct_leaves(site, tmp_path):
    processes = []
    for number in range(4):
        (tmp_path / f"{number}.txt").write_text(f"file {number}")
        command = ["sign-file", "-k", site.key, f"{number}.txt", f"{number}.sig"]
        environment = {**os.environ, "XDG_STATE_HOME": site.home, "HBS_STATE": site.state or ""}
        command = [sys.executable, "-m", "hbs_sign", *command]
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=environment))
    assert [process.wait() for process in processes] == [0] * 4
    signatures = [(tmp_path / f"{number}.sig").read_bytes() for number in range(4)]
    assert sorted(map(site.public.leaf, signatures)) == [0, 1, 2, 3]
    for number, signature in enumerate(signatures):
        verifier.verify(site.public, Message(f"file {number}".encode()), signature)


def test_a_missing_ledger_is_refused_and_not_made_again(site):
    site.sign()
    site.lose_ledger()
    site.lose_witness()
    for _ in range(2):
        with pytest.raises(StateError, match="missing"):
            site.sign()
    assert site.run("status").code == 6
    assert not site.ledger.exists()


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE hbs_records SET body = replace(body, '[[1,31]]', '[[0,31]]') WHERE $KEY",
        "UPDATE hbs_records SET seal = 'x' WHERE $KEY",
        "UPDATE hbs_records SET event = 'failed' WHERE $KEY",
        "DELETE FROM hbs_records WHERE $KEY AND number > 1",
        "DELETE FROM hbs_records WHERE $KEY",
        "DELETE FROM hbs_ledgers WHERE $KEY",
        "UPDATE hbs_ledgers SET number = 1 WHERE $KEY",
    ],
)
def test_a_damaged_ledger_is_refused(site, damage):
    site.sign()
    site.sql(damage)
    with pytest.raises(StateError, match="damaged"):
        site.sign()


def test_a_newer_ledger_is_refused_and_left_alone(site):
    site.sql("UPDATE hbs_ledgers SET version = 2 WHERE $KEY")
    for command in (["status"], ["recover", "--from-witness"]):
        assert "needs a newer sign-tool" in site.run(*command).err
    assert site.sql("SELECT version FROM hbs_ledgers WHERE $KEY") == [(2,)]


def test_a_signature_that_the_bootloader_would_refuse_is_withheld(site, monkeypatch):
    real = PrivateKey.sign

    def faulty(*arguments):
        signature = real(*arguments)
        return replace(signature, data=signature.data[:-1] + bytes([signature.data[-1] ^ 1]))

    with monkeypatch.context() as patch, pytest.raises(VerificationError, match="withheld"):
        patch.setattr(PrivateKey, "sign", faulty)
        site.sign(b"image")
    assert site.sign(b"image").leaf == 1
    assert outcomes(site) == [(0, "failed"), (1, "signed")]


def test_a_signature_by_another_leaf_than_the_reserved_one_is_withheld(site, monkeypatch):
    site.sign()
    real = PrivateKey.sign
    monkeypatch.setattr(PrivateKey, "sign", lambda signer, _, *rest: real(signer, 0, *rest))
    with pytest.raises(VerificationError, match="reserved leaf"):
        site.sign()


def test_a_file_that_changes_while_it_is_signed_gets_no_signature(site, tmp_path, monkeypatch):
    path, real = tmp_path / "file", PrivateKey.sign
    path.write_bytes(b"before")
    monkeypatch.setattr(
        PrivateKey, "sign", lambda *rest: path.write_bytes(b"after") and real(*rest)
    )
    with pytest.raises(InputError, match="changed"):
        site.sign(path)


@pytest.mark.parametrize(("step", "lost"), [("prepare", []), ("sign", [(0, "failed")])])
def test_an_interruption_costs_a_leaf_only_once_it_is_taken(site, monkeypatch, step, lost):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PrivateKey, step, interrupt)
        site.sign()
    assert outcomes(site) == lost
    assert site.leaf() == len(lost)


def test_a_release_key_spends_leaves_only_on_releases(make_site):
    site = make_site("first").create(release=True)
    with pytest.raises(PolicyError, match="pass `release`"):
        site.sign(b"1.0")
    site.sign(b"1.0", release=True)
    assert site.sign(b"1.0").reused
    with pytest.raises(PolicyError):
        site.sign(b"1.0", Tuning(4))
    assert site.status().used == 1


def test_the_warning_threshold_can_be_set(site, monkeypatch):
    monkeypatch.setenv("HBS_WARN_BELOW", "31")
    assert site.sign().warnings == ()
    assert "only 30 signatures left" in site.sign().warnings[0]
    assert "only 30" in site.run("status").err
    monkeypatch.setenv("HBS_WARN_BELOW", "few")
    with pytest.raises(UsageError):
        site.sign()
    monkeypatch.delenv("HBS_WARN_BELOW")
    assert site.status().used == 2


def test_leaves_beyond_64_bits(make_site, tmp_path):
    first = make_site("first").create("hss-sha256-192-" + "+".join(["h10-w2"] * 7))
    second = make_site("second")
    second.do("import", first.split(2, tmp_path / "export"))
    assert first.do("status")["remaining"] == 2**70 - 2
    assert [second.leaf(), second.leaf()] == [2**70 - 2, 2**70 - 1]
    with pytest.raises(ExhaustedError):
        second.sign()


def test_a_stateless_key_is_logged_but_signs_without_any_state(make_site):
    site = make_site("first").create(STATELESS)
    first = site.sign(b"recovery", Tuning(8))
    assert (first.reused, first.remaining, first.leaf) == (False, None, None)
    assert site.sign(b"recovery").reused
    assert outcomes(site) == [(None, "signed")]

    site.sql("DELETE FROM hbs_ledgers WHERE $KEY")
    assert "not logged" in site.sign().warnings[0]
    site.lose_ledger()
    site.lose_witness()
    assert site.do("status")["remaining"] is None
    assert site.sign(b"recovery").signature == first.signature
    assert site.do("audit")["findings"] == []

    site.do("retire", "--yes")
    with pytest.raises(PolicyError, match="retired"):
        site.sign()
