"""Passphrases, shares, the log's mirror and the ceremony."""

import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from hbs_sign.keys import secret
from hbs_sign.keys.keyfile import read_key
from tests.support.firmware import IMAGE
from tests.support.tool import fails, leaves_used, ok, run

shamir = pytest.importorskip("shamir_mnemonic")

SMALL, FAST = "lms-sha256-h5-w4", "slh-dsa-sha2-128f"
OLD, NEW = ["--passphrase-file", "old"], ["--passphrase-file", "new"]


@pytest.fixture(autouse=True)
def passphrases(folder, monkeypatch):
    monkeypatch.setattr(secret.Stretching.__init__, "__defaults__", (4, 1))  # for speed
    monkeypatch.setattr("hbs_sign.cli.passphrase._has_terminal", lambda: False)
    for name in ("old", "new", "own"):
        Path(name).write_text(f"the {name} one\n")


def sign(key, version="1.0.0"):
    image = [*IMAGE, "-v", version, "app.bin", f"{version}.bin"]
    return ["sign", "-k", key, "--tune", 0, "--release", *image]


def shares(name, *numbers):
    return [f"--share={name}.share-{number}" for number in numbers]


def test_passwd_adds_and_changes_a_passphrase(key):
    ok("split", "-k", key, "--leaves", 4, "-o", "reserve")
    Path("link").symlink_to(key)
    ok("passwd", "-k", "link", "--new-passphrase-file", "old")
    fails(5, "passphrase is needed", *sign(key))
    fails(5, "wrong", "passwd", "-k", key, *NEW, "--new-passphrase-file", "own")
    fails(5, "--new-passphrase-file", "passwd", "-k", key, *OLD)
    ok("passwd", "-k", key, *OLD, "--new-passphrase-file", "new")
    fails(5, "wrong", *sign(key), *OLD)
    ok(*sign(key), *NEW)
    ok("merge", "-k", key, *NEW, "reserve")
    ok("audit", "-k", key, *NEW, "1.0.0.bin")
    assert Path("link").is_symlink() and key.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("new", [["--new-passphrase-file", "new"], ["--shares", "2/3"]])
@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_failed_passwd_leaves_the_old_key(refused, monkeypatch, call, new):
    def fail(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, call, fail)
        refused(4, "No space", "passwd", "-k", "a.key", *new)


def test_an_export_has_a_passphrase_of_its_own():
    ok("keygen", "-t", SMALL, "-k", "k", *OLD)
    own = ["--export-passphrase-file", "own"]
    for name in "abc":
        ok("split", "-k", "k", *OLD, *own, "--leaves", 2, "-o", name)
    fails(5, "wrong", "import", "-k", "site", *OLD, "a")
    ok("import", "-k", "site", *own, *NEW, "a")
    assert ok(*sign("site"), *NEW, "--json").json["leaf"] == 30
    ok("import", "-k", "other", "--passphrase-file", "own", "b")
    fails(5, "cannot open c", "merge", "-k", "k", *OLD, "--export-passphrase-file", "new", "c")
    ok("merge", "-k", "k", *OLD, *own, "c")


def test_a_release_key_without_a_passphrase_gets_a_warning():
    for words in (
        ["keygen", "-t", SMALL, "--release", "-k", "k"],
        ["status", "-k", "k"],
        sign("k"),
    ):
        assert "no passphrase" in ok(*words).err
    ok("passwd", "-k", "k", "--new-passphrase-file", "new")
    assert ok("status", "-k", "k").err == ok(*sign("k", "2.0.0"), *NEW).err == ""


@pytest.mark.parametrize(
    "words",
    [
        "getpub",
        "getpubhash",
        "verify 1.0.0.bin",
        "audit",
        "policy",
        "sign-file app.bin sig",
        "split --leaves 1 -o x",
        "move -o x",
        "merge reserve",
        "import --dry-run reserve",
        "retire --yes",
        "passwd --new-passphrase-file new",
        "sign -v 2 -H 0x200 -S 0x20000 --tune 0 app.bin x",
    ],
)
def test_no_command_ignores_a_passphrase_in_silence(key, words):
    ok(*sign(key))
    ok("split", "-k", key, "--leaves", 1, "-o", "reserve")
    assert "--passphrase-file was not used" in ok(*words.split(), "-k", key, *OLD).err


def test_a_passphrase_that_was_not_needed_is_still_checked():
    ok("keygen", "-t", SMALL, "-k", "k", *OLD)
    ok(*sign("k"), *OLD)
    assert ok(*sign("k"), *OLD).err == ""
    assert "does not open k" in ok(*sign("k"), *NEW).err
    assert "--share was not used" in ok(*sign("k"), "--share", "own").err
    fails(2, "give only one", "keygen", "-t", SMALL, "-k", "l", *OLD, "--shares", "2/3")
    fails(2, "without an export", "recover", "-k", "k", "--skip=1", "--export-passphrase-file=own")


def test_any_k_shares_open_a_key_and_fewer_do_not():
    ok("keygen", "-t", FAST, "-k", "k", "--shares", "2/3")
    ok("keygen", "-t", FAST, "-k", "l", "--shares", "2/3")
    for number, some in enumerate([*itertools.combinations((1, 2, 3), 2), (1, 2, 3)]):
        assert ok(*sign("k", f"1.{number}"), *shares("k", *some)).err == ""
    for given in ([], shares("k", 1), shares("k", 2, 2), shares("k", 1) + shares("l", 2), OLD):
        fails(5, "needs 2 of its 3 shares", *sign("k", "2"), *given)
    text = Path("k.share-2").read_text()
    Path("k.share-2").write_text(text.replace(text.split()[-1], "sesame"))
    assert "sesame" not in fails(5, "share 2 of", *sign("k", "2"), *shares("k", 1, 2)).err
    fails(4, "private key", "getpub", "-k", "k", "-o", "k.share-1")


def test_shares_are_plain_slip_39():
    ok("keygen", "-t", SMALL, "-k", "k", "--shares", "2/2")
    words = [Path(f"k.share-{n}").read_text().partition("\n")[2].split() for n in (1, 2)]
    passphrase = shamir.combine_mnemonics([" ".join(each) for each in words]).hex().encode()
    key = read_key("k")
    assert secret.Secret(key.secret.data, key.secret.stretching).reveal(passphrase, key._context())


@pytest.mark.parametrize("way", ["import -k site", "merge -k k", "recover --yes -k k"])
def test_a_reserve_needs_its_shares(way):
    ok("keygen", "-t", SMALL, "-k", "k", *OLD)
    fails(8, "cannot split", "split", "-k", "k", *OLD, "--leaves", 99, "-o", "r", "--shares", "2/3")
    fails(2, "2 <= K", "split", "-k", "k", *OLD, "--leaves", 4, "-o", "r", "--shares", "4/3")
    ok("split", "-k", "k", *OLD, "--leaves", 4, "-o", "r", "--shares", "2/3")
    fails(5, "needs 2 of its 3", *way.split(), *OLD, "r", *shares("r", 3))
    ok(*way.split(), *OLD, "r", *shares("r", 3, 1))
    ok(*sign(way.split()[-1]), *OLD)


def test_status_and_log_need_only_the_public_key(key, public, monkeypatch, tmp_path):
    ok(*sign(key))
    expected = ok("status", "-k", key, "--json").json
    key.unlink()
    assert ok("status", "-k", public, "--json").json == expected
    assert "version=1.0.0" in ok("log", "-k", public).out
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "auditor"))
    fails(2, "--state", "status", "-k", public)
    assert "Remaining:   31" in ok("status", "-k", public, "--state", "a.key.state").out


def test_an_audit_after_a_lost_laptop_knows_the_old_releases(key, public, monkeypatch, tmp_path):
    ok("split", "-k", key, "--leaves", 4, "-o", "reserve")
    ok(*sign(key, "1"))
    ok("mirror", "-k", key, "share")
    Path("share").rename("unmounted")
    for version in "234":
        assert "mirror is behind" in ok(*sign(key, version)).err
    assert "is behind" in ok("status", "-k", key).err and not Path("share").exists()
    Path("unmounted").rename("share")
    assert ok(*sign(key, "5")).err == ""
    for path in Path().glob("a.key*"):
        path.unlink()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "new laptop"))
    ok("import", "-k", "b.key", "reserve")
    ok(*sign("b.key", "6"))
    audit = ["audit", "-k", public, *(f"{version}.bin" for version in "123456")]

    assert run(*audit, "--state", "b.key.state").out.count("UNKNOWN") == 5
    ok(*audit, "--state", "b.key.state", "--state", "share")
    ok("mirror", "-k", "b.key", "share")
    ok("keygen", "-t", SMALL, "-k", "unmirrored")
    ok(*audit, "-k", "unmirrored", "--state", "share")
    fails(6, "other keys", "log", "-k", "unmirrored", "--state", "share")
    assert ok("log", "-k", public, "--state", "share").out.count("signed") == 6
    fails(2, "a folder", *sign("b.key", "7"), "--state", "share")

    (record,) = Path("share").glob("*/00000006-*")
    record.write_text(record.read_text().replace("1.0.0", "1.0.1"))
    assert "TAMPERING" in run(*audit, "--state", "share").out


CEREMONY = ["ceremony", "--product", "sensor", "--type", SMALL, "--recovery-type", FAST, *OLD]


def test_a_ceremony_makes_all_that_a_product_needs(monkeypatch, tmp_path):
    Path("policy.toml").write_text("")
    options = ["--owner-type", SMALL, "--policy", "policy.toml", "--participant", "First Person"]
    report = ok(*CEREMONY, *options, "--json", "keys").json
    record, two = Path(report["record"]).read_text(), [f"--share={f}" for f in report["shares"][1:]]
    assert all(key["key_hash"] in record for key in report["keys"]) and "First Person" in record
    assert " ".join(Path(report["shares"][0]).read_text().split()[-3:]) not in record
    for key in report["keys"][:2]:
        assert [reserve["leaves"] for reserve in key["reserves"]] == [[[30, 31]], [[28, 29]]]
        assert ok("status", "-k", key["file"], "--json").json["free"] == [[0, 27]]

    verify = ["verify", "--trust", report["trust_list"]]
    ok(*sign("keys/signer/product.key", "1"), *OLD)
    fails(5, "2 of its 3 shares", *sign("keys/safe-2/recovery.key", "2"), *OLD)
    ok(*sign("keys/safe-2/recovery.key", "2"), *two)
    shutil.rmtree("keys/signer")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "new laptop"))
    ok("import", "-k", "new.key", *two, *NEW, "keys/safe-1/product.export")
    ok(*sign("new.key", "3"), *NEW)
    fails(9, "below 3", *sign("new.key", "2.5"), *NEW)
    for version in "123":
        ok(*verify, f"{version}.bin")
    assert leaves_used("new.key") == 1


def test_a_ceremony_asks_on_a_terminal(monkeypatch):
    answers = iter(["lamp", "One", "Two", "", "y"])
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda _: next(answers))
    monkeypatch.setattr("sys.stdin", type("Terminal", (), {"isatty": lambda _: True})())
    ok("ceremony", *CEREMONY[3:], "--owner-type", FAST, "--safe-passphrase-file", "own", "keys")
    record = Path("keys/public/record.txt").read_text()
    assert "Product: lamp" in record and record.count("Signature:") == 2
    assert "shares" not in json.loads(Path("keys/safe-1/owner.key").read_text())["secret"]


@pytest.mark.parametrize(
    ("code", "cause", "more"),
    [
        (2, "do not suit", "--reserve-leaves 16 keys"),
        (2, "2 <= K", "--shares 1/3 keys"),
        (2, "makes no key of a draft", "--owner-type slh-dsa-sha2-128-24 keys"),
        (3, "policy", "--policy app.bin keys"),
        (4, "empty folder", "."),
    ],
)
def test_a_ceremony_checks_its_plan_first(code, cause, more):
    fails(code, cause, *CEREMONY, *more.split())
    assert not Path("keys").exists()
