"""What the release stored opens today, and what is signed today passes the released verifier."""

import json
import os
import select
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

import hbs_sign
from hbs_sign.image.layout import parse_image
from hbs_sign.image.release import release_of
from hbs_sign.support.locks import locked
from tests.support.firmware import IMAGE
from tests.support.swtpm import running_tpm
from tests.support.tool import fails, ok

SMALL = "lms-sha256-h5-w2"
KEY = ("-k", "p.key")
SIGN = (*IMAGE, "--tune", "4")


def today(*arguments):
    return ok(*arguments, "--json").json


def interrupt(released, function, *arguments):
    """Run a released command, and kill it where it would call one of its own functions."""
    program = (
        "import os, sys; from unittest import mock; from hbs_sign.cli import main\n"
        f"with mock.patch('hbs_sign.{function}', lambda *_, **__: os._exit(99)): main(sys.argv[1:])"
    )
    outcome = released.python("-c", program, *arguments)
    assert outcome.code == 99, outcome.err


def holds(new, old):
    """Whether a JSON document says all that an older one did."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.fixture(params=["sqlite", "postgresql"])
def state(request):
    """The option that names the ledger of p.key, on each back end in turn."""
    if request.param == "sqlite":
        return ("--state", "p.key.state")
    return ("--state", request.getfixturevalue("server").url("released"))


@pytest.mark.parametrize(
    "keygen",
    [
        "lms-sha256-h5-w4",
        "lms-sha256-192-h5-w4 --compact --release",
        "hss-sha256-h5-w2+h5-w4 --development",
        "xmss-sha2-10-256",
        "xmssmt-sha2-20/4-256 --passphrase-file words",
        "slh-dsa-sha2-128f",
    ],
)
def test_keys_caches_and_images(released, keygen):
    Path("words").write_text("caf\N{LATIN SMALL LETTER E WITH ACUTE} \n", encoding="utf-8")
    sign = (*KEY, *SIGN, "--release", "--passphrase-file", "words")
    released.do("keygen", *KEY, "-t", *keygen.split())
    first = released.do("sign", *sign, "a.bin", "a.out")
    Path("p.pem").write_bytes(released.run("getpub", *KEY, "-e", "pem").raw)
    stored = [path for path in (Path("p.key"), Path("p.key.cache")) if path.exists()]
    before = [(path.read_bytes(), path.stat().st_mtime_ns) for path in stored]

    assert ok("getpub", *KEY, "-e", "pem").raw == Path("p.pem").read_bytes()
    assert hbs_sign.verify_image("p.pem", "a.out").digest.hex() == first["digest"]
    assert today("sign", *sign, "a.bin", "again.out")["leaf"] == first["leaf"]
    assert Path("again.out").read_bytes() == Path("a.out").read_bytes()
    second = today("sign", *sign, "b.bin", "b.hex", "--hex-addr", "0x8000")
    assert second["leaf"] == (None if first["leaf"] is None else 1)
    assert released.do("verify", "-k", "p.pem", "b.hex")["digest"] == second["digest"]
    if "--compact" not in keygen:  # a cache that could not be read would have been rebuilt
        assert [(path.read_bytes(), path.stat().st_mtime_ns) for path in stored] == before


def test_hybrid_encrypted_and_detached_signatures_pass_both_ways(released):
    released.do("keygen", *KEY, "-t", SMALL)
    assert released.run("keygen", "-k", "ec.pem", "-t", "ecdsa-p256").code == 0
    both = (*KEY, "-k", "ec.pem")
    extras = ("--security-counter", "3", "--custom-tlv", "0xa0", "text", "--pad")
    for signer, verifier, name in ((released.do, today, "a"), (today, released.do, "b")):
        signer("sign", *both, *SIGN, *extras, f"{name}.bin", "hybrid.out")
        assert verifier("verify", *both, "hybrid.out")["signature_checked"]
        signer("sign", *KEY, *IMAGE, "--tune", "0", "-E", "ec.pem", "-c", f"{name}.bin", "e.out")
        assert verifier("inspect", *KEY, "e.out")
        signer("sign-file", *KEY, "--tune", "4", f"{name}.bin", "file.sig")
        assert verifier("verify-file", *KEY, f"{name}.bin", "file.sig")["valid"]


@pytest.mark.parametrize("tag", ["0x48a5", "0x48a6"])
@pytest.mark.parametrize("value", ["x", "0x00000100", "y" * 36])
def test_tags_that_trust_lists_took_over_still_hold_a_users_own_data(released, tag, value):
    released.do("keygen", *KEY, "-t", SMALL)
    sign = ("sign", *KEY, *SIGN, "--custom-tlv", tag, value)
    first = released.do(*sign, "a.bin", "a.out")
    assert today(*sign, "a.bin", "again.out")["digest"] == first["digest"]
    today(*sign, "b.bin", "b.out")
    for image in ("a.out", "b.out"):
        assert today("verify", *KEY, image)["signature_checked"]
        assert today("inspect", *KEY, image)["role"] is None
        ok("dumpinfo", image)
        assert release_of(parse_image(Path(image).read_bytes()).hashed).role is None
    assert not today("audit", *KEY, "a.out", "b.out")["findings"]


def test_the_released_verifier_refuses_a_changed_image(released):
    ok("keygen", *KEY, "-t", SMALL)
    ok("sign", *KEY, *SIGN, "a.bin", "a.out")
    assert released.run("verify", *KEY, "a.out").code == 0
    image = bytearray(Path("a.out").read_bytes())
    image[-1] ^= 1
    Path("a.out").write_bytes(image)
    assert released.run("verify", *KEY, "a.out").code == 1


def test_a_ledger_keeps_its_leaves_its_log_and_its_head(released, state):
    key = (*KEY, *state)
    released.do("keygen", *key, "-t", SMALL)
    released.do("sign", *key, *SIGN, "a.bin", "a.out")
    released.do("split", *key, "--leaves", "4", "-o", "reserve.export")
    released.do("recover", *key, "--skip", "2", "--yes")
    status, log = released.do("status", *key), released.do("log", *key)

    assert holds(today("status", *key), status)
    assert holds(today("log", *key), log)
    assert today("sign", *key, *SIGN, "b.bin", "b.out")["leaf"] == 3
    assert today("merge", *key, "reserve.export")["remaining"] == 28
    audit = today("audit", *key, "--head", status["log_head"], "a.out", "b.out")
    assert audit["findings"] == [] and audit["logs"][0]["sealed"]


def test_a_witness_still_catches_a_restored_ledger_and_recovers_it(released):
    released.do("keygen", *KEY, "-t", SMALL)
    shutil.copy("p.key.state", "backup")
    released.do("sign", *KEY, *SIGN, "a.bin", "a.out")
    shutil.copy("backup", "p.key.state")

    fails(7, "restored", "sign", *KEY, *SIGN, "b.bin", "b.out")
    ok("recover", *KEY, "--from-witness", "--yes")
    assert today("sign", *KEY, *SIGN, "b.bin", "b.out")["leaf"] == 1


@pytest.mark.skipif(not shutil.which("swtpm"), reason="swtpm is not installed")
def test_a_tpm_witness_still_vouches_and_still_catches_a_restored_disk(released, monkeypatch):
    with running_tpm() as tpm:
        monkeypatch.setenv("TPM2TOOLS_TCTI", tpm.tcti)
        released.do("keygen", *KEY, "-t", SMALL, "--witness", "tpm")
        released.do("sign", *KEY, *SIGN, "a.bin", "a.out")
        assert int(today("status", *KEY)["witness"].split()[-1], 16) < 0x01800000
        shutil.copy("p.key.state", "backup")
        shutil.copytree("home", "home-backup")

        assert today("sign", *KEY, *SIGN, "b.bin", "b.out")["leaf"] == 1
        shutil.copy("backup", "p.key.state")
        shutil.copytree("home-backup", "home", dirs_exist_ok=True)
        fails(7, "TPM", "sign", *KEY, *SIGN, "c.bin", "c.out")


def test_exports_are_taken_once(released, state):
    released.do("keygen", "-k", "old.key", "-t", SMALL)
    released.do("sign", "-k", "old.key", *SIGN, "a.bin", "a.out")
    for name in ("spent", "reserve"):
        released.do("split", "-k", "old.key", "--leaves", "4", "-o", f"{name}.export")
    released.do("import", "-k", "site.key", "spent.export")
    released.do("move", "-k", "old.key", "-o", "moved.export")

    key = (*KEY, *state)
    fails(7, "already imported", "import", *key, "spent.export")
    assert today("import", *key, "moved.export")["leaves"] == [[1, 23]]
    assert today("sign", *key, *SIGN, "a.bin", "again.out")["reused"]
    assert today("sign", *key, *SIGN, "b.bin", "b.out")["leaf"] == 1
    assert today("audit", *key, "a.out", "b.out")["findings"] == []
    assert today("recover", *key, "--yes", "reserve.export")["leaves"] == [[24, 27]]
    assert today("sign", "-k", "site.key", *SIGN, "c.bin", "c.out")["leaf"] == 28
    fails(9, "moved", "sign", "-k", "old.key", *SIGN, "c.bin", "c.out")


def test_channels(released):
    released.do("keygen", *KEY, "-t", "hss-sha256-h5-w2+h5-w2")
    for name in ("taken", "waiting"):
        released.do("delegate", *KEY, "--name", name, "-o", f"{name}.export")
    released.do("import", "-k", "taken.key", "taken.export")
    released.do("sign", "-k", "taken.key", *SIGN, "a.bin", "a.out")

    ok("import", "-k", "waiting.key", "waiting.export")
    for name, leaf in (("taken", 31 * 32 + 1), ("waiting", 30 * 32)):
        ok("sign", "-k", f"{name}.key", *SIGN, "b.bin", "b.out")
        assert released.do("verify", *KEY, "b.out")["leaf"] == leaf


@pytest.mark.parametrize("passphrase", [(), ("--passphrase-file", "words")])
def test_an_interrupted_keygen_goes_on_with_its_seed(released, passphrase):
    Path("words").write_text("secret")
    keygen = ("keygen", *KEY, "-t", SMALL, *passphrase)
    interrupt(released, "state.creation._start_ledger", *keygen)
    partial, cache = Path("p.key.partial").read_text(), Path("p.key.cache").read_bytes()

    ok(*keygen)
    assert Path("p.key.cache").read_bytes() == cache  # another seed would give another tree
    if not passphrase:
        assert json.loads(Path("p.key").read_text())["secret"] == json.loads(partial)["secret"]


def test_an_interrupted_move_and_import_are_finished(released):
    released.do("keygen", "-k", "old.key", "-t", SMALL)
    released.do("sign", "-k", "old.key", *SIGN, "a.bin", "a.out")
    released.do("split", "-k", "old.key", "--leaves", "4", "-o", "reserve.export")
    interrupt(released, "state.importing.write_atomically", "import", *KEY, "reserve.export")
    move = ("move", "-k", "old.key", "-o", "moved.export")
    interrupt(released, "state.exporting.write_atomically", *move)

    assert today("import", *KEY, "reserve.export")["leaves"] == [[28, 31]]
    assert today(*move, "--resume")["leaves"] == [[1, 27]]
    assert today("merge", *KEY, "moved.export")["remaining"] == 31
    assert today("audit", *KEY, "a.out")["findings"] == []


def test_the_release_and_today_s_code_wait_for_each_other_s_locks(released):
    released.do("keygen", *KEY, "-t", SMALL)
    lock = Path(today("status", *KEY)["witness"]).with_suffix(".lock")
    hold = (
        "import pathlib, sys; from hbs_sign.state.locks import locked\n"
        "with locked(pathlib.Path(sys.argv[1])): print(flush=True); sys.stdin.read()"
    )
    environment = {**os.environ, "PYTHONPATH": str(released.packages)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment}

    def start():
        return subprocess.Popen([sys.executable, "-c", hold, lock], **pipes)

    with ThreadPoolExecutor() as pool, start() as holder:
        holder.stdout.readline()
        status = pool.submit(hbs_sign.key_status, "p.key")
        assert not wait([status], timeout=0.5).done
        holder.stdin.close()
        assert status.result().remaining == 32

    with locked(lock):
        waiter = start()
        assert not select.select([waiter.stdout], [], [], 1)[0]
    assert waiter.communicate()[0] == b"\n"


def test_an_import_that_the_release_left_unfinished_is_named_and_can_be_cancelled(released):
    released.do("keygen", *KEY, "-t", SMALL)
    released.do("split", *KEY, "--leaves", "4", "-o", "reserve.export")
    take = ("import", "-k", "gone.key", "reserve.export")
    interrupt(released, "state.importing.write_atomically", *take)

    fails(7, "unfinished", "merge", *KEY, "reserve.export")
    ok("import", "--cancel", "--yes", *KEY, "reserve.export")
    assert today("merge", *KEY, "reserve.export")["remaining"] == 32


def test_a_merge_that_the_release_left_unfinished_is_finished(released):
    released.do("keygen", *KEY, "-t", SMALL)
    released.do("split", *KEY, "--leaves", "4", "-o", "reserve.export")
    shutil.copy("reserve.export", "copy.export")
    interrupt(released, "state.importing._append_history", "merge", *KEY, "reserve.export")

    assert today("merge", *KEY, "reserve.export")["remaining"] == 32
    fails(7, "already imported", "import", "-k", "other.key", "copy.export")


@pytest.mark.parametrize("signed_today", [False, True])
def test_a_released_ledger_names_its_witness_from_its_next_record_on(
    released, monkeypatch, folder, signed_today
):
    released.do("keygen", *KEY, "-t", SMALL)
    if signed_today:
        ok("sign", *KEY, *SIGN, "a.bin", "a.out")
    with monkeypatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder / "another home"))
        warnings = today("recover", *KEY, "--skip", "0", "--yes")["warnings"]
    assert any("could not be told" in warning for warning in warnings) != signed_today
    Path("p.key.state").unlink()
    fails(7, "out of date", "recover", *KEY, "--from-witness")


def test_the_release_still_reads_what_is_written_today(released):
    """Two versions may share a ledger while a team upgrades."""
    released.do("keygen", "-k", "old.key", "-t", SMALL)
    head = released.do("status", "-k", "old.key")["log_head"]
    ok("sign", "-k", "old.key", *SIGN, "a.bin", "a.out")
    ok("move", "-k", "old.key", "-o", "moved.export")
    released.do("import", *KEY, "moved.export")
    assert released.do("sign", *KEY, *SIGN, "b.bin", "b.out")["leaf"] == 1
    ok("recover", *KEY, "--skip", "1", "--yes")
    assert released.do("sign", *KEY, *SIGN, "c.bin", "c.out")["leaf"] == 3
    assert released.do("audit", *KEY, "a.out", "b.out", "c.out")["findings"] == []
    assert today("audit", *KEY, "--head", head)["findings"] == []


def test_a_policy_knows_the_released_log_and_outlives_a_released_signer(released, state):
    def sign(version, name):
        return ("sign", *KEY, *state, *SIGN, "-v", version, f"{name}.bin", f"{name}.out")

    released.do("keygen", *KEY, *state, "-t", SMALL)
    released.do(*sign("2.0.0", "a"))
    Path("policy.toml").write_text("")
    ok("policy", *KEY, *state, "policy.toml")
    fails(9, "signed already", *sign("2.0.0", "b"))
    released.do(*sign("3.0.0", "b"))
    fails(9, "below 3.0.0", *sign("2.5.0", "c"))
    ok(*sign("3.0.1", "c"))
    released.do("audit", *KEY, *state, "a.out", "b.out", "c.out")
