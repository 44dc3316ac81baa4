"""The log of an external signer, and what a token's address may say.

tests/pkcs11 has the tests against a real token.
"""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

import hbs_sign
from hbs_sign.errors import RollbackError
from hbs_sign.keys import token_types
from hbs_sign.keys.token_uri import TokenUri
from hbs_sign.schemes import PublicKey, parse_type
from hbs_sign.support.address import KeyAddress
from tests.support.firmware import IMAGE, firmware
from tests.support.tool import fails, ok

pyhsslms = pytest.importorskip("pyhsslms")

# Another implementation's signer, which keeps its state in hsm.prv.
SCRIPT = """import pyhsslms, sys
open("message", "wb").write(sys.stdin.buffer.read())
pyhsslms.HssLmsPrivateKey("hsm").signFile("message")
sys.stdout.buffer.write(open("message.sig", "rb").read())
__import__("os").remove("message.sig")"""
COMMAND = ["--signer-command", shlex.join([sys.executable, "-c", SCRIPT])]


@pytest.fixture
def hsm():
    pyhsslms.HssLmsPrivateKey.genkey("hsm", levels=1, lmots_type=pyhsslms.lmots_sha256_n32_w2)


def sign(number, *more):
    Path("app.bin").write_bytes(firmware(seed=number))
    image = [*IMAGE, "-v", f"1.{number}", "app.bin", f"{number}.bin"]
    return ["sign", "-k", "hsm.pub", *COMMAND, *image, *more]


@pytest.mark.parametrize("log", ["default", "named", "restored too", "another"])
def test_a_restored_signer_yields_no_image(hsm, log):
    state = [] if log == "default" else ["--state", "hsm.log"]
    ok(*sign(0, *state))
    for name in ("hsm.prv", *state[1:]):
        shutil.copy(name, f"{name}.backup")
    ok(*sign(1, *state))
    for name in ("hsm.prv", *["hsm.log"] * (log == "restored too")):
        shutil.copy(f"{name}.backup", name)
    state = ["--state", "other.log"] if log == "another" else state

    fails(7, "leaf 1 has signed before", *sign(2, *state, "--signer-cache", "cache"))

    assert not Path("2.bin").exists() and not list(Path("cache").iterdir())
    assert "withheld" in ok("log", "-k", "hsm.pub").out
    assert ok(*sign(2, *state), "--json").json["leaf"] == 2
    status = ok("status", "-k", "hsm.pub", "--json").json
    assert (status["used"], status["remaining"]) == (3, 29)
    if log in ("default", "named"):
        ok("audit", "-k", "hsm.pub", "--state", status["ledger"], "0.bin", "1.bin", "2.bin")


def test_a_policy_refuses_before_the_signer_is_asked(hsm):
    Path("policy.toml").write_text("")
    ok("policy", "-k", "hsm.pub", "--state", "hsm.log", "policy.toml")
    ok(*sign(5, "--state", "hsm.log"))
    before = Path("hsm.prv").read_bytes()
    fails(9, "below 1.5.0", *sign(4, "--state", "hsm.log"))
    fails(9, "below 1.5.0", *sign(4))
    ok(*sign(6, "--dry-run"))
    assert Path("hsm.prv").read_bytes() == before
    ok("policy", "-k", "hsm.pub", "--state", "hsm.log", "--remove")
    assert "below 1.5.0" in ok(*sign(4, "--state", "hsm.log", "--release")).err


def test_a_scripts_own_signer_can_have_a_log(hsm):
    class Forgetful(hbs_sign.Signer):
        def public_key(self):
            return Path("hsm.pub").read_bytes()

        def sign(self, message):
            return pyhsslms.HssLmsPrivateKey("hsm").hss_prv.sign(message)

    signer = hbs_sign.open_signer(Forgetful(), state="hsm.log")
    signer.sign(b"one")
    with pytest.raises(RollbackError):
        signer.sign(b"two")


def test_an_address_is_read_as_rfc_7512_says():
    text = "PKCS11:token=a%3Bb;id=%00%ff;type=private?module-path=/x.so&pin-source=file:///p"
    expected = TokenUri("/x.so", {"token": "a;b"}, None, b"\0\xff", Path("/p"), False)
    assert TokenUri.parse(KeyAddress(text)) == expected


@pytest.mark.parametrize(
    ("code", "cause", "address"),
    [
        (2, "never an argument", "object=k?module-path=x&pin-value=hunter2"),
        (2, "never an argument", "object=k;PIN-VALUE=hunter2"),
        (2, "each of these once", "object=k;pin=hunter2?module-path=x"),
        (2, "each of these once", "object=k;object=l?module-path=x"),
        (2, "two hex digits", "object=50%?module-path=x"),
        (2, "object=LABEL", "token=t?module-path=x"),
        (2, "HBS_PKCS11_MODULE", "object=k"),
        (2, "names a file", "object=k?module-path=x&pin-source=|cat"),
        (11, "cannot start", "object=k?module-path=./missing.so"),
    ],
)
def test_a_bad_address_is_refused_without_its_pin(code, cause, address):
    pytest.importorskip("PyKCS11")
    for command in ("keygen", "getpub", "status"):
        assert "hunter2" not in fails(code, cause, command, "-k", f"pkcs11:{address}").err


def test_an_hss_type_goes_into_the_standards_attributes_and_back():
    key_type = parse_type("hss-sha256-h10-w4+h5-w8")
    public, private = token_types.type_attributes(key_type)
    numbers = {kind: token_types.unpack(value) for kind, value in private.items()}
    assert (public, numbers) == ({}, {0x617: [2], 0x61A: [6, 5], 0x61B: [3, 4]})  # RFC 8554's codes
    bare = token_types.public_key_of(token_types.pack(0x46), PublicKey.blank(key_type).raw, b"", "")
    assert not bare.type.complete
    assert token_types.with_levels(bare, private[0x61A], private[0x61B]).type == key_type
    assert token_types.with_levels(bare, b"", b"") == bare


def test_a_second_lower_tree_under_one_upper_leaf_is_withheld():
    pyhsslms.HssLmsPrivateKey.genkey("hsm", levels=2, lmots_type=pyhsslms.lmots_sha256_n32_w2)
    hss = pyhsslms.HssLmsPrivateKey("hsm").hss_prv

    class Device(hbs_sign.Signer):
        def public_key(self):
            return Path("hsm.pub").read_bytes()

        def sign(self, message):
            return hss.sign(message)

    signer = hbs_sign.open_signer(Device())
    signer.sign(b"one")
    # As a restored signer would that draws its lower trees at random. Leaf 1 itself is new.
    hss.prv[0].q = 0
    hss.prv[1] = pyhsslms.LmsPrivateKey(lmots_type=pyhsslms.lmots_sha256_n32_w2, q=1)
    hss.pub[1] = hss.prv[1].publicKey()
    hss.sig[0] = hss.prv[0].sign(hss.pub[1].serialize())
    with pytest.raises(RollbackError, match="upper leaf"):
        signer.sign(b"two")
