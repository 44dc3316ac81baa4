"""sign-tool and pyhsslms each reproduce every byte of the example in docs/reference/formats.md."""

import hashlib
import os
import re
import struct
from pathlib import Path

import pyhsslms
import pytest

from tests.support.firmware import assemble
from tests.support.tool import ok

PAGE = Path(__file__).parents[3] / "docs/reference/formats.md"
SEED, IDENTIFIER = bytes(range(24)), bytes(range(24, 40))
BITS = 8


@pytest.fixture
def example():
    """The bytes of each listing, by the name after the fence. A comment starts with #."""
    listings = re.findall(r"```text (\w+)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S)
    return {name: bytes.fromhex(re.sub("#.*", "", text)) for name, text in listings}


def sha256_192(*parts):
    return hashlib.sha256(b"".join(parts)).digest()[:24]


def test_an_independent_signer_reproduces_it(example, monkeypatch):
    types = pyhsslms.lms_sha256_m24_h5, pyhsslms.lmots_sha256_n24_w8
    private = pyhsslms.LmsPrivateKey(*types, SEED=SEED, I=IDENTIFIER)
    public = private.publicKey().serialize()
    header = struct.pack("<IIHHIIBBHII", 0x96F3B83D, 0, 32, 12, 8, 0, 1, 2, 3, 4, 0)
    hashed = header + b"firmware" + struct.pack("<HHHHI", 0x6908, 12, 0x50, 4, 5)
    digest = hashlib.sha256(hashed).digest()
    prefix = IDENTIFIER + bytes(4)
    randomiser = sha256_192(prefix, b"\xff\xfd\xff", SEED)

    def steps(counter):
        digits = sha256_192(prefix, b"\x81\x81", randomiser, digest, counter.to_bytes(8, "big"))
        checksum = sum(255 - digit for digit in digits)
        return sum(255 - digit for digit in digits + checksum.to_bytes(2, "big"))

    best = min(range(1 << BITS), key=steps)
    counter = best.to_bytes(8, "big")
    monkeypatch.setattr(pyhsslms.pyhsslms, "randBytes", lambda _: randomiser)
    signature = private.sign(digest + counter)
    tlvs = [(0x10, digest), (0x01, hashlib.sha256(public).digest())]
    tlvs += [(0x48A0, counter), (0x26, signature)]

    assert example == {
        "key": public,
        "hashed": hashed,
        "message": digest + counter,
        "tlvs": assemble(b"", tlvs),
    }
    assert f"counter {best} leaves the verifier {steps(best)} steps" in PAGE.read_text("utf-8")


def test_sign_tool_reproduces_it(example, monkeypatch):
    secret, urandom = SEED + IDENTIFIER, os.urandom
    with monkeypatch.context() as patch:
        patch.setattr(os, "urandom", lambda size: secret if size == len(secret) else urandom(size))
        ok("keygen", "-t", "lms-sha256-192-h5-w8", "-k", "example.key")
    Path("example.bin").write_bytes(b"firmware")
    (command,) = re.findall(
        r"^\$ sign-tool (sign -k example.key .*)", PAGE.read_text("utf-8"), re.M
    )
    ok(*command.split())
    assert ok("getpub", "-k", "example.key", "-e", "raw").raw == example["key"]
    assert Path("signed.bin").read_bytes() == example["hashed"] + example["tlvs"]
