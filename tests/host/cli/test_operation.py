"""Passphrases, state, releases, machine-readable output, terminals and Ctrl-C."""

import json
import os
import re
import select
import signal
import subprocess
from pathlib import Path

import pytest

from hbs_sign.cli import passphrase
from tests.support.firmware import IMAGE
from tests.support.tool import PROCESS, fails, leaves_used, ok, run

SECRET = "correct hörse 9"
KEYGEN = ["keygen", "-t", "lms-sha256-h5-w4", "-k", "p.key"]


def sign(key, *options):
    return ["sign", "-k", key, *IMAGE, *options, "app.bin", "out.bin"]


@pytest.fixture(autouse=True)
def no_terminal(monkeypatch):
    monkeypatch.setattr(passphrase, "_has_terminal", lambda: False)


class Terminal:
    """sign-tool as a process whose controlling terminal is a pseudo-terminal."""

    def __init__(self, *arguments):
        fcntl = pytest.importorskip("fcntl", reason="needs a pseudo-terminal")
        import termios

        self.master, slave = os.openpty()
        self.process = subprocess.Popen(
            [*PROCESS, *map(str, arguments)],
            **dict.fromkeys(("stdin", "stdout", "stderr"), slave),
            start_new_session=True,
            preexec_fn=lambda: (
                fcntl.ioctl(0, termios.TIOCSCTTY, 0),
                signal.signal(signal.SIGINT, signal.SIG_DFL),
            ),
        )
        self.slave, self.screen, self.seen = slave, b"", 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def expect(self, pattern):
        while not (match := re.compile(pattern).search(self.screen, self.seen)):
            assert select.select([self.master], [], [], 120)[0], self.screen
            self.screen += os.read(self.master, 4096)
        self.seen = match.end()

    def type(self, text):
        os.write(self.master, text.encode())


def test_a_passphrase_is_typed_unseen_and_twice_for_a_new_key():
    with Terminal(*KEYGEN, "-p") as terminal:
        for answer in ("typo", SECRET, SECRET, SECRET):
            terminal.expect(b"passphrase: ")
            terminal.type(answer + "\n")
        terminal.expect(b"with a passphrase")
        assert terminal.process.wait() == 0
        assert SECRET.encode() not in terminal.screen
    with Terminal(*sign("p.key", "--tune", 0)) as terminal:
        terminal.expect(b"passphrase: ")
        terminal.type(SECRET + "\n")
        terminal.expect(b"Leaf 0")
        assert SECRET.encode() not in terminal.screen


def test_a_terminal_shows_an_estimate_and_ctrl_c_is_safe(key):
    with Terminal(*sign(key, "--tune", 38)) as terminal:
        terminal.expect(rb"\[.*\] +\d+% +(\d+d )?\d\d:\d\d:\d\d")
        terminal.type("\x03")
        terminal.expect(b"Error: interrupted")
        assert terminal.process.wait(120) == 130
        assert b"Traceback" not in terminal.screen
    assert not Path("out.bin").exists()
    assert ok(*sign(key, "--tune", 0, "--json")).json["leaf"] == 1
    ok("audit", "-k", key, "out.bin")


def test_a_log_gets_no_progress_bar(key):
    assert ok(*sign(key, "--tune-time", 0.5)).err == ""


@pytest.mark.parametrize("key_type", ["lms-sha256-h5-w4", "ecdsa-p256"])
def test_a_passphrase_comes_from_a_file_or_the_environment(monkeypatch, key_type):
    Path("unix").write_bytes(f"{SECRET}\n".encode())
    Path("windows").write_bytes(f"{SECRET}\r\n".encode("utf-16"))
    ok(*KEYGEN, "-t", key_type, "--passphrase-file", "unix")
    ok(*sign("p.key", "--tune", 0, "--passphrase-file", "windows"))
    monkeypatch.setenv("HBS_PASSPHRASE", SECRET)
    ok(*sign("p.key", "--tune", 0, "-v", "2"))
    monkeypatch.setenv("HBS_PASSPHRASE", "the wrong one")
    outcome = fails(5, "passphrase", *sign("p.key", "--tune", 0, "-v", "3", "--json"))
    assert "the wrong one" not in outcome.out + outcome.err
    monkeypatch.setenv("HBS_PASSPHRASE_FILE", "unix")
    ok(*sign("p.key", "--tune", 0, "-v", "3"))


@pytest.mark.parametrize("secret", [b"\0\xfe\x80 binary", b"a\0b\0", b"\xe9t\xe9"])
def test_a_passphrase_file_without_a_byte_order_mark_is_taken_as_it_is(secret):
    Path("secret").write_bytes(secret)
    assert passphrase.passphrase_source(Path("secret"))() == secret


def test_a_protected_key_with_no_passphrase_at_hand(monkeypatch):
    fails(5, "HBS_PASSPHRASE", *KEYGEN, "-p")
    Path("empty").write_text("\n")
    fails(5, "is empty", *KEYGEN, "--passphrase-file", "empty")
    with monkeypatch.context() as patch:
        patch.setenv("HBS_PASSPHRASE", SECRET)
        ok(*KEYGEN, "-p")
        assert "not protected" in ok(*KEYGEN[:-1], "open.key").err
    fails(5, "--passphrase-file", *sign("p.key"))
    assert leaves_used("p.key") == 0
    ok("getpub", "-k", "p.key")
    assert ok("keyinfo", "-k", "p.key").out == "private\n"


def test_a_development_key_ignores_a_stored_passphrase(monkeypatch):
    monkeypatch.setenv("HBS_PASSPHRASE_FILE", "absent")
    assert not ok(*KEYGEN, "--development", "--json").json["protected"]


def test_secrets_in_the_wrong_place_are_not_repeated(key):
    seed = max(re.findall(r"\w{32,}", json.dumps(json.loads(key.read_text())["secret"])), key=len)
    Path("cut.key").write_text(key.read_text()[:-9])
    Path("key.hex").write_text(key.read_text())
    url = "postgresql://ci:hunter2@/ledger"
    for arguments in (
        [*KEYGEN, "-p", "hunter2"],
        [*KEYGEN, "--password=hunter2"],
        [*KEYGEN, "--passphrase=hunter2"],
        [*sign(key), url],
        sign(url),
        sign("cut.key"),
        ["sign", "-k", key, *IMAGE, "key.hex", "out.bin"],
        ["verify-file", "-k", key, "app.bin", key],
    ):
        outcome = run(*arguments, "--json")
        assert outcome.code != 0
        assert "hunter2" not in outcome.out + outcome.err
        assert seed not in outcome.out + outcome.err


def test_a_private_key_is_never_signed_into_an_image(refused, classical):
    for path in ("a.key", classical["ed25519"]):
        refused(3, "not firmware", "sign", "-k", "a.key", *IMAGE, "--pad-header", path, "out.bin")


def test_state_by_option_and_by_environment(monkeypatch):
    ok(*KEYGEN, "--state", "ledger")
    fails(6, "p.key.state", *sign("p.key"))
    fails(4, "will not write", *sign("p.key", "--state", "ledger")[:-1], "ledger")
    assert ok(*sign("p.key", "--tune", 0, "--state", "ledger", "--json")).json["leaf"] == 0
    monkeypatch.setenv("HBS_STATE", "ledger")
    assert ok("sign-file", "-k", "p.key", "--json", "app.bin", "sig").json["leaf"] == 1


def test_a_release_key_spends_a_leaf_only_for_a_release():
    assert ok(*KEYGEN, "--release", "--json").json["release"]
    fails(9, "--release", *sign("p.key", "--tune", 0))
    fails(9, "--release", "sign-file", "-k", "p.key", "app.bin", "sig")
    assert leaves_used("p.key") == 0
    ok(*sign("p.key", "--tune", 0, "--release"))
    assert ok(*sign("p.key", "--tune", 0, "--json")).json["reused"]


def test_options_of_hash_based_keys_are_refused_with_a_classical_one(classical):
    fails(2, "--release", "keygen", "-t", "ed25519", "-k", "new", "--release")
    fails(2, "--tune", *sign(classical["ed25519"], "--tune", 8))
    fails(2, "--signer-command", *sign(classical["ed25519"], "--signer-command", "true"))


def test_json_errors_carry_the_kind_and_the_exit_code(key):
    old_state = Path("a.key.state").read_bytes()
    ok("sign-file", "-k", key, "app.bin", "sig")
    Path("a.key.state").write_bytes(old_state)
    for kind, code, arguments in (
        ("VerificationError", 1, ["verify", "-k", key, "app.bin"]),
        ("VerificationError", 1, ["verify", "app.bin"]),
        ("UsageError", 2, ["sign"]),
        ("InputError", 3, ["inspect", "absent"]),
        ("OutputError", 4, ["keygen", "-k", key]),
        ("KeyFileError", 5, sign("absent")),
        ("RollbackError", 7, sign(key)),
    ):
        outcome = run(*arguments, "--json")
        message = outcome.err.removeprefix("Error: ").rstrip("\n")
        assert outcome.json == {"error": kind, "message": message, "exit_code": code}
        assert outcome.code == code


def test_signing_imports_nothing_that_it_does_not_need(key):
    command = [PROCESS[0], "-X", "importtime", *PROCESS[1:], *sign(str(key), "--tune", "0")]
    imported = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert "hbs_sign.ledger.signing" in imported
    assert not re.search(r"psycopg|matplotlib|numpy|hbs_sign\.planning|state_commands", imported)
