"""The Python interface for release scripts."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pyhsslms
import pytest

import hbs_sign
from hbs_sign import ImageOptions, Tuning, errors
from tests.support.firmware import IMAGE, cortex_m
from tests.support.tool import leaves_used, ok, stock

OPTIONS = ImageOptions(version="1.2.3+4", header_size=0x200, slot_size=0x20000, align=8)
LIGHT = Tuning(bits=4)


def test_it_makes_the_image_that_the_command_makes(key, classical, capsys):
    hybrid = classical["ed25519"]
    options = replace(OPTIONS, confirm=True, dependencies=[(1, "2.0")], custom_tlvs={0xA0: b"hi"})
    result = hbs_sign.sign_image(
        key, "app.bin", "api.bin", options, tuning=LIGHT, classical_key=hybrid
    )
    assert capsys.readouterr().out == ""
    words = ["--confirm", "-d", "(1,2.0)", "--custom-tlv", "0xa0", "hi", "--tune", 4]
    ok("sign", "-k", key, "-k", hybrid, *IMAGE, *words, "app.bin", "command.bin")
    assert Path("api.bin").read_bytes() == Path("command.bin").read_bytes()
    assert (result.leaf, result.remaining, hbs_sign.remaining_signatures(key)) == (0, 31, 31)
    image = hbs_sign.verify_image(key, "api.bin")
    assert (image.version, image.digest, image.counter) == (
        "1.2.3+4",
        result.digest,
        result.counter,
    )


def test_an_offline_release():
    hbs_sign.generate_key("r.key", "lms-sha256-h5-w4", passphrase=b"secret", release=True)
    Path("r.pem").write_bytes(hbs_sign.export_public_key("r.key"))
    Path("digest").write_bytes(hbs_sign.image_digest("r.pem", "app.bin", OPTIONS))
    with pytest.raises(errors.PolicyError):
        hbs_sign.sign_file("r.key", "digest", "sig", passphrase=b"secret")
    with pytest.raises(errors.KeyFileError):
        hbs_sign.sign_file("r.key", "digest", "sig", release=True)
    hbs_sign.sign_file("r.key", "digest", "sig", tuning=LIGHT, passphrase=b"secret", release=True)
    hbs_sign.verify_file("r.pem", "digest", "sig")
    hbs_sign.attach_signature("r.pem", "app.bin", "sig", "out.bin", OPTIONS)
    assert hbs_sign.verify_image("r.pem", "out.bin").leaf == 0
    with pytest.raises(hbs_sign.VerificationError):
        hbs_sign.verify_file("r.pem", "app.bin", "sig")
    with pytest.raises(hbs_sign.VerificationError):
        hbs_sign.verify_image("r.pem", "app.bin")


def test_threads_get_distinct_leaves(key):
    def sign(build):
        options = replace(OPTIONS, version=f"1.0.0+{build}")
        return hbs_sign.sign_image(key, "app.bin", f"{build}.bin", options, tuning=LIGHT).leaf

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(sign, range(8))) == list(range(8))


def test_signing_in_threads_leaves_standard_output_alone(key, classical, capsys, monkeypatch):
    """One thread is held inside imgtool while this one prints, and signs with another key."""
    from imgtool import keys

    inside, printed, real = threading.Event(), threading.Event(), keys.Ed25519.sign_digest

    def held(self, digest):
        inside.set()
        assert printed.wait(60)
        return real(self, digest)

    monkeypatch.setattr(keys.Ed25519, "sign_digest", held)
    ed25519, ecdsa = classical["ed25519"], classical["ecdsa-p256"]
    for first in ([key, ed25519], [ed25519]):
        inside.clear()
        printed.clear()
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(hbs_sign.sign, first, "app.bin", "one.bin", OPTIONS, tuning=Tuning())
            assert inside.wait(60)
            try:
                print("the program's own line")
                other = hbs_sign.sign([ecdsa], "app.bin", "two.bin", OPTIONS)
            finally:
                printed.set()
            job.result()
        assert capsys.readouterr().out == "the program's own line\n"
        assert other.remarks == "image.py: sign the payload\n"
        hbs_sign.verify(first, "one.bin")
        hbs_sign.verify([ecdsa], "two.bin")


def test_imgtool_is_left_as_it_was_found(key, classical):
    script = f"""
import copy
from imgtool import dumpinfo, image, main
def state():
    return [{{name: copy.copy(value) if type(value) is dict else value
             for name, value in vars(module).items() if not name.startswith("__")}}
            for module in (dumpinfo, image, main)]
before = state()
import hbs_sign
options = hbs_sign.ImageOptions(version="1", header_size=0x200, slot_size=0x20000)
for keys in ["a.key"], [{str(classical["ed25519"])!r}]:
    hbs_sign.sign(keys, "app.bin", "out.bin", options, tuning=hbs_sign.Tuning())
    hbs_sign.verify(keys, "out.bin")
    hbs_sign.dump_image("out.bin")
assert state() == before
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b""


class Token(hbs_sign.Signer):
    def __init__(self):
        self.key = pyhsslms.HssPrivateKey(
            1, pyhsslms.lms_sha256_m32_h5, pyhsslms.lmots_sha256_n32_w2
        )
        self.asked = []

    def public_key(self):
        return self.key.publicKey().serialize()

    def sign(self, message):
        self.asked.append(message)
        return self.key.sign(message)


def test_a_signer_of_ones_own_takes_and_returns_bytes(classical):
    token, ed25519 = Token(), classical["ed25519"]
    Path("token.pub").write_bytes(token.public_key())
    with pytest.raises(errors.InputError, match="do not fit"):
        hbs_sign.sign_image(token, "app.bin", "out.bin", replace(OPTIONS, slot_size=8000))
    result = hbs_sign.sign_image(token, "app.bin", "out.bin", OPTIONS, classical_key=ed25519)
    assert token.asked == [result.digest]
    assert hbs_sign.verify(["token.pub", ed25519], "out.bin").image.leaf == 0
    hbs_sign.sign_file(token, "app.bin", "sig")
    assert hbs_sign.verify_file("token.pub", "app.bin", "sig").leaf == 1

    token.sign = lambda message: token.key.sign(b"something else")
    with pytest.raises(errors.SignerError):
        hbs_sign.sign([token], "app.bin", "wrong.bin", OPTIONS)
    assert not Path("wrong.bin").exists()


def test_a_key_file_is_a_signer_that_keeps_its_ledger(key):
    reports = []
    signer = hbs_sign.open_signer(
        key, tuning=LIGHT, progress=lambda *report: reports.append(report)
    )
    signature = signer.sign(b"message")
    theirs = pyhsslms.LmsPublicKey.deserialize(hbs_sign.export_public_key(key, "raw"))
    assert theirs.verify(b"message" + signature[-8:], signature[:-8])
    assert signer.public_key() == hbs_sign.export_public_key(key)
    assert (signer.sign(b"message"), leaves_used(key)) == (signature, 1)
    assert reports[-1] == ("Tuning", 16, 16)
    with pytest.raises(errors.OutputError):
        hbs_sign.sign_image(signer, "app.bin", "a.key.cache", OPTIONS)


def test_each_key_may_have_its_own_passphrase():
    secrets = {"h.key": b"one", Path("c.pem"): lambda: b"two"}
    hbs_sign.generate_key("h.key", "lms-sha256-h5-w4", passphrase=b"one")
    assert hbs_sign.generate_key("c.pem", "ed25519", passphrase=b"two").protected
    hbs_sign.sign([*secrets], "app.bin", "out.bin", OPTIONS, tuning=LIGHT, passphrase=secrets)
    assert hbs_sign.verify([*secrets], "out.bin", passphrase=secrets).signature_checked


def test_classical_options_reach_imgtool(classical):
    options = replace(OPTIONS, compression="lzma2", sha="512")
    hbs_sign.sign([classical["ed25519"]], "app.bin", "ours.bin", options)
    words = ["--compression", "lzma2", "--sha", 512, "app.bin", "theirs.bin"]
    stock("sign", "-k", classical["ed25519"], *IMAGE, *words)
    assert Path("ours.bin").read_bytes() == Path("theirs.bin").read_bytes()


@pytest.mark.parametrize(
    "change", [{"version": "v1"}, {"align": 3}, {"header_size": 8}, {"slot_size": "0x2000"}]
)
def test_bad_options_are_refused_when_they_are_made(change):
    with pytest.raises(errors.UsageError):
        replace(OPTIONS, **change)


def test_the_manual_describes_every_public_name():
    manual = (Path(__file__).parents[3] / "docs/reference/python-api.md").read_text("utf-8")
    for name in hbs_sign.__all__:
        assert getattr(hbs_sign, name).__doc__
        assert f"`{name}" in manual


def test_the_manuals_script_runs():
    manual = (Path(__file__).parents[3] / "docs/reference/python-api.md").read_text("utf-8")
    scripts = [block.split("```")[0] for block in manual.split("```python\n")[1:]]
    Path("zephyr.bin").write_bytes(cortex_m())
    exec("\n".join(scripts), {})
    ok("verify", "-k", "product.pub.pem", "signed.bin")
