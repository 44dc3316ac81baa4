"""`extract`, `--framing`, and the manual's recipes, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyhsslms
import pytest

from tests.support.firmware import IMAGE, firmware
from tests.support.tool import ok

PAGE = (Path(__file__).parents[3] / "docs/how-to/other-verifiers.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^```bash (\S+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
EXTRACT = ["extract", "signed.bin", "--message", "message.bin", "--signature", "signature.bin"]

# scripts/setup puts these two in the virtual environment.
JAR = Path(sys.prefix, "share/java", re.search(r"bcprov\S+\.jar", PAGE)[0])
PATH = f"{Path(sys.prefix, 'openssl/bin')}{os.pathsep}{os.environ['PATH']}"

LMS, HSS = "lms-sha256-h5-w4", "hss-sha256-192-h5-w4+h5-w2"
XMSS, SLH_DSA = "xmss-sha2-10-256", "slh-dsa-sha2-128f"
XMSS_MT = ["xmssmt-sha2-20-4-256", "xmssmt-sha2-20-4-512", "xmssmt-shake256-40-8-256"]


def shell(script):
    command = ["bash", "-euo", "pipefail", "-c", script]
    return subprocess.run(command, env={**os.environ, "PATH": PATH}, capture_output=True, text=True)


def require(program, least):
    found = re.search(r"(\d+)\.(\d+)", shell(f"{program} version").stdout)
    if not found or tuple(map(int, found.groups())) < least:
        wanted = ".".join(map(str, least))
        pytest.skip(f"needs {program} {wanted} or later, and found {found[0] if found else 'none'}")


def prepare(key_type, bits=8):
    """The three files, from an image that is not the key's first."""
    ok("keygen", "-t", key_type, "-k", "k")
    ok("sign-file", "-k", "k", "app.bin", "first.sig")
    ok("sign", "-k", "k", "--tune", bits, *IMAGE, "app.bin", "signed.bin")
    ok("getpub", "-k", "k", "-e", "der", "-o", "public.der")
    ok(*EXTRACT, *["--framing", "hss"] * (key_type in (LMS, HSS)))


def check(recipe):
    accepted = shell(RECIPES[recipe])
    assert accepted.returncode == 0, accepted.stdout + accepted.stderr
    message = Path("message.bin").read_bytes()
    Path("message.bin").write_bytes(message[:-1] + bytes([message[-1] ^ 1]))
    assert shell(RECIPES[recipe]).returncode != 0


@pytest.mark.skipif(
    not (JAR.exists() and shutil.which("javac")),
    reason=f"needs a JDK and {JAR.name}: make test-setup",
)
@pytest.mark.parametrize("key_type", [LMS, HSS, XMSS, *XMSS_MT, SLH_DSA])
def test_bouncy_castle(key_type):
    Path("Verify.java").write_text(re.search(r"```java\n(.*?)```", PAGE, re.DOTALL)[1])
    Path(JAR.name).symlink_to(JAR)
    prepare(key_type)
    check("bouncy-castle")


@pytest.mark.parametrize("key_type", [LMS, HSS, XMSS, SLH_DSA])
def test_botan(key_type):
    require("botan", (2, 19) if key_type == XMSS else (3, 6))
    prepare(key_type)
    if key_type == XMSS:
        require("openssl", (1, 1))
        ok("getpub", "-k", "k", "-e", "raw", "-o", "public.raw")
        assert shell(RECIPES["botan-xmss-key"]).returncode == 0
    check("botan")


@pytest.mark.parametrize("key_type", [SLH_DSA, "slh-dsa-shake-192f"])
def test_openssl(key_type):
    require("openssl", (3, 5))
    prepare(key_type)
    check("openssl")


@pytest.mark.parametrize(
    "protection", ["", "-aes256 -pass pass:secret"], ids=["plain", "encrypted"]
)
def test_openssl_verifies_what_its_own_key_signs_here(monkeypatch, protection):
    require("openssl", (3, 5))
    monkeypatch.setenv("HBS_PASSPHRASE", "secret")
    made = shell(
        f"openssl genpkey -algorithm SLH-DSA-SHA2-128f {protection} -out theirs.pem\n"
        "openssl pkey -in theirs.pem -passin pass:secret -pubout -outform DER -out public.der"
    )
    assert made.returncode == 0, made.stderr
    ok("sign", "-k", "theirs.pem", *IMAGE, "app.bin", "signed.bin")
    ok("verify", "-k", "public.der", "signed.bin")
    ok(*EXTRACT)
    check("openssl")


@pytest.mark.parametrize("bits", [0, 8])
def test_the_framed_pair_is_one_level_hss(bits):
    prepare(LMS, bits)
    theirs = pyhsslms.HssPublicKey.deserialize(Path("public.der").read_bytes()[-60:])
    message, signature = Path("message.bin").read_bytes(), Path("signature.bin").read_bytes()
    assert len(message) == (40 if bits else 32)
    assert theirs.verify(message, signature)
    ok(*EXTRACT)
    assert Path("signature.bin").read_bytes() == signature[4:]

    outcome = ok("sign-file", "-k", "k", "--framing", "hss", "--tune", bits, "app.bin", "sig")
    ok("verify-file", "-k", "public.der", "app.bin", "sig")
    if bits:
        assert "counter" in outcome.err
    else:
        assert theirs.verify(firmware(), Path("sig").read_bytes())


def test_what_would_mislead_another_verifier_is_refused(refused, key, classical):
    sign = ["sign", "-k", key, "--tune", 0, *IMAGE, "app.bin", "signed.bin"]
    ok(*sign)
    refused(4, "will not write", *EXTRACT, "--signature", "message.bin")
    refused(4, "will not write", *EXTRACT, "--signature", "signed.bin")
    refused(4, "will not write", *EXTRACT, "--message", key)
    changed = Path("signed.bin").read_bytes().replace(firmware()[-8:], bytes(8))
    Path("signed.bin").write_bytes(changed)
    refused(1, "was changed after signing", *EXTRACT)
    ok(*sign, "-E", classical["x25519"])
    refused(1, "is encrypted or changed", *EXTRACT)

    ok("keygen", "-t", XMSS_MT[0], "-k", "x.key")
    refused(2, "is for LMS and HSS", "sign-file", "-k", "x.key", "--framing", "hss", "app.bin", "s")
    ok(*sign[:2], "x.key", *sign[3:])
    refused(2, "is for LMS and HSS", *EXTRACT, "--framing", "hss")
