"""Every command against Kryoptic, a real token that signs SLH-DSA. `make test-pkcs11` runs this."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import PyKCS11
import pytest
from slhdsa import PublicKey, sha2_128f

import hbs_sign
from hbs_sign.keys.anykey import load_hash_based
from hbs_sign.keys.request import SignRequest
from hbs_sign.signers.key_file import KeyUse, signer_of
from hbs_sign.support.message import Message
from tests.support.build_folder import Keys, Workspace
from tests.support.firmware import IMAGE, firmware
from tests.support.team import new_team
from tests.support.tool import PROCESS, fails, ok

LIBRARY = os.environ["KRYOPTIC_LIBRARY"]
KEY = "pkcs11:token=release%20token;object=product"
PIN = ["--passphrase-file", "pin"]
TYPE = "slh-dsa-sha2-128f"


@pytest.fixture(autouse=True)
def token(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("token.conf").write_text(
        f'[[slots]]\nslot = 1\ndbtype = "sqlite"\ndbargs = "{tmp_path}/token.sql"\n'
    )
    monkeypatch.setenv("KRYOPTIC_CONF", str(tmp_path / "token.conf"))
    monkeypatch.setenv("HBS_PKCS11_MODULE", LIBRARY)
    Path("pin").write_text("user-pin-7\n")
    Path("app.bin").write_bytes(firmware())
    library = PyKCS11.PyKCS11Lib().load(LIBRARY)
    library.initToken(1, "officer-pin", "release token".ljust(32))
    session = library.openSession(1, PyKCS11.CKF_RW_SESSION)
    session.login("officer-pin", PyKCS11.CKU_SO)
    session.initPin("user-pin-7")
    session.closeSession()
    library.unload()


@pytest.fixture
def key():
    ok("keygen", "-k", KEY, "-t", TYPE, *PIN)
    return KEY


@pytest.mark.parametrize("key_type", [TYPE, "slh-dsa-shake-128f", "slh-dsa-sha2-192f"])
def test_a_key_is_made_and_signs_an_image(key_type):
    assert ok("keygen", "-k", KEY, "-t", key_type, *PIN, "--json").json["key"] == KEY
    ok("getpub", "-k", KEY, "-e", "pem", "-o", "public.pem")
    assert ok("sign", "-k", KEY, *PIN, *IMAGE, "app.bin", "out.bin").err == ""
    assert ok("inspect", "-k", "public.pem", "out.bin", "--json").json["key_type"] == key_type
    ok("verify", "-k", "public.pem", "out.bin")


def test_every_command_that_reads_a_key_takes_it_without_the_pin(key):
    ok("sign", "-k", key, *PIN, *IMAGE, "app.bin", "out.bin")
    for words in ("verify out.bin", "inspect out.bin", "getpubhash", "keytable --out-dir t"):
        ok(*words.split(), "-k", key)
    assert ok("keyinfo", "-k", key).out == "private\n"
    assert ok("status", "-k", key, "--json").json["type"] == TYPE
    assert "version=1.2.3+4" in ok("log", "-k", key).out
    assert len(ok("audit", "-k", key, "out.bin", "--json").json["logs"]) == 1
    assert ok("sign", "-k", key, *IMAGE, "app.bin", "again.bin", "--json").json["reused"]
    fails(5, "needs a key file", "split", "-k", key, "--leaves", 1, "-o", "export")


def test_another_implementation_verifies_a_file(key):
    ok("sign-file", "-k", f"{key}?pin-source=file:pin", "app.bin", "sig")
    public = PublicKey.from_digest(ok("getpub", "-k", key, "-e", "raw").raw, sha2_128f)
    assert public.verify_pure(firmware(), Path("sig").read_bytes())


def test_it_signs_a_trust_list(key):
    ok("getpub", "-k", key, "-e", "pem", "-o", "owner.pem")
    text = 'product = "p"\nserial = 2\n[[key]]\nfile = "owner.pem"\nmay = ["trust", "images"]\n'
    Path("list.toml").write_text(text)
    ok("trust", "sign", "-k", key, *PIN, "list.toml", "list.bin")
    assert "kind=trust" in ok("log", "-k", key).out


def test_the_policy_and_the_release_mark_hold():
    ok("keygen", "-k", KEY, "-t", TYPE, "--release", *PIN)
    Path("policy.toml").write_text("")
    ok("policy", "-k", KEY, "policy.toml")
    sign = ["sign", "-k", KEY, *PIN, *IMAGE, "app.bin", "out.bin"]
    fails(9, "--release", *sign)
    ok(*sign, "--release", "--dry-run")
    ok(*sign, "--release")
    fails(9, "below 1.2.3+4", *sign, "--release", "-v", "1.0.0")


def test_the_private_key_stays_in_the_token(key):
    library = PyKCS11.PyKCS11Lib().load(LIBRARY)
    session = library.openSession(1)
    session.login("user-pin-7")
    (private,) = session.findObjects([(PyKCS11.CKA_CLASS, PyKCS11.CKO_PRIVATE_KEY)])
    wanted = [PyKCS11.CKA_VALUE, PyKCS11.CKA_EXTRACTABLE]
    found = session.getAttributeValue(private, wanted)
    library.unload()
    assert found == [None, False]


def test_threads_and_processes_share_it(key):
    use = KeyUse(hbs_sign.Tuning(), b"user-pin-7", keep_open=True)
    signer = signer_of(load_hash_based(key), use)
    with ThreadPoolExecutor(3) as pool:
        requests = [SignRequest(Message(bytes([n])), caller=f"cert:{n}") for n in range(3)]
        assert len({result.signature for result in pool.map(signer.serve, requests)}) == 3
    subprocess.run([*PROCESS, "sign-file", "-k", key, *PIN, "app.bin", "sig"], check=True)
    log = hbs_sign.read_log(key).log
    assert sum("caller" in line.details for line in log) == 3 and len(log) == 5


def test_each_fault_is_named(key):
    Path("wrong").write_text("not-the-pin")
    Path("large").write_bytes(bytes((1 << 20) + 1))
    sign = ["sign-file", "app.bin", "sig", "-k"]
    fails(5, "PIN is wrong", *sign, key, "--passphrase-file", "wrong")
    fails(5, "no public key", *sign, "pkcs11:object=other", *PIN)
    fails(5, "no token matches", *sign, "pkcs11:token=other;object=product", *PIN)
    fails(3, "at most 1 MiB", "sign-file", "-k", key, *PIN, "large", "sig")
    fails(4, "already exists", "keygen", "-k", key, "-t", TYPE, *PIN)
    fails(11, "CKM_HSS_KEY_PAIR_GEN", "keygen", "-k", "pkcs11:object=lms", *PIN)
    assert not Path("sig").exists()


def test_a_server_signs_with_the_token(tmp_path, monkeypatch):
    with new_team(tmp_path, monkeypatch) as team:
        ok("keygen", "-k", KEY, "-t", TYPE, "--release", *PIN)
        tables = f"[keys.hsm]\nkey = '{KEY}'\npassphrase_file = 'pin'\nallow = ['cert:ci']"
        remote = f"{team.serve(tables).url}/keys/hsm"
        fails(9, "--release", *team.signing(remote))
        ok(*team.signing(remote, "--release", "--tune", 24))
        ok("verify", "-k", KEY, "out.bin")
        assert "caller=cert:ci" in ok("log", "-k", remote).out
        assert ok("status", "-k", remote, "--json").json["release"]


def test_west_signs_a_build_with_it(key, tmp_path):
    keys = Keys(tmp_path)
    ok("keytable", "-k", key, "--out-dir", tmp_path / "hbs")
    workspace = Workspace(tmp_path / "top", keys)
    result = workspace.sign("-k", key, "--", "--passphrase-file", tmp_path / "pin")
    assert (result.returncode, result.stderr) == (0, "")
    for name in ("zephyr.signed.bin", "zephyr.signed.hex"):
        ok("verify", "-k", key, workspace.file(name))
    assert ok("log", "-k", key).out.count("signed") == 1


def test_a_server_signs_with_it_under_its_own_policy(key, tmp_path, monkeypatch):
    (tmp_path / "team").mkdir()
    with new_team(tmp_path / "team", monkeypatch) as team:
        Path("policy.toml").write_text("")
        server = team.serve(
            f"[keys.product]\nkey = '{key}'\npassphrase_file = '{tmp_path}/pin'\n"
            "policy = 'policy.toml'\nallow = ['cert:ci']\n"
        )
        remote = f"{server.url}/keys/product"
        sign = ["sign", "-k", remote, *IMAGE, tmp_path / "app.bin", "out.bin"]
        ok(*sign)
        fails(9, "below 1.2.3+4", *sign, "-v", "1.0.0")
        assert "cert:ci" in ok("log", "-k", remote).out
        ok("status", "-k", remote)
        ok("verify", "-k", key, "out.bin")
