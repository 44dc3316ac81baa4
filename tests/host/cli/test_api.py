"""The Python interface for release scripts."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import hbs_sign
from hbs_sign import ImageOptions, Tuning, errors
from tests.support.firmware import IMAGE, cortex_m
from tests.support.tool import ok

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


@pytest.mark.parametrize(
    "change", [{"version": "v1"}, {"align": 3}, {"header_size": 8}, {"slot_size": "0x2000"}]
)
def test_bad_options_are_refused_when_they_are_made(change):
    with pytest.raises(errors.UsageError):
        replace(OPTIONS, **change)


def test_the_manual_describes_every_public_name():
    manual = (Path(__file__).parents[3] / "docs/python-api.md").read_text(encoding="utf-8")
    for name in hbs_sign.__all__:
        assert getattr(hbs_sign, name).__doc__
        assert f"`{name}" in manual


def test_the_manuals_script_runs():
    manual = (Path(__file__).parents[3] / "docs/python-api.md").read_text(encoding="utf-8")
    scripts = [block.split("```")[0] for block in manual.split("```python\n")[1:]]
    Path("zephyr.bin").write_bytes(cortex_m())
    exec("\n".join(scripts), {})
    ok("verify", "-k", "product.pub.pem", "signed.bin")
