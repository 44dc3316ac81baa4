"""The largest images, lack of memory, and the standard streams."""

import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from hbs_sign.image import imgtool
from hbs_sign.image.firmware import SIZE_LIMIT
from tests.support.firmware import IMAGE, firmware
from tests.support.tool import PROCESS, fails, leaves_used, ok

SIGN = ["sign", "--tune", 0, *IMAGE]
HUGE_SLOT = ["-S", "0x9000000"]


def piped(*words, data=b"", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([*PROCESS, *map(str, words)], input=data, **options)


def test_the_largest_firmware_gives_an_image_that_every_command_reads(key, refused):
    with open("large.bin", "wb") as file:
        file.truncate(SIZE_LIMIT)
    extras = ["-H", 0xFFFF, "--pad-header", "--custom-tlv", 0xA0, "x" * 65_000]
    ok(*SIGN, "-k", key, *HUGE_SLOT, *extras, "large.bin", "out.bin")
    for command in (["verify", "-k", key], ["audit", "-k", key], ["inspect"], ["dumpinfo"]):
        ok(*command, "out.bin")
    Path("out.bin").unlink()


@pytest.mark.parametrize("name", ["out.bin", "out.hex"])
def test_an_image_padded_past_the_limit_is_read_with_its_trailer(classical, name):
    key = ["-k", classical["ed25519"]]
    ok("sign", *key, *IMAGE, "-S", SIZE_LIMIT + (2 << 20), "--confirm", "-x", 0, "app.bin", name)
    ok("verify", *key, name)
    assert ok("dumpinfo", "--json", name).json["trailer"]["image_ok"] == 1
    Path(name).unlink()


@pytest.mark.parametrize("kind", ["hash-based", "classical"])
def test_writing_hex_takes_three_copies_of_the_image(key, classical, monkeypatch, kind):
    """With a fourth, a 63 MiB image would pass 300 MB."""
    monkeypatch.setattr("hbs_sign.image.firmware.SIZE_LIMIT", 4 << 20)  # the buffer for reading
    size = 2 << 20
    Path("large.bin").write_bytes(firmware(size))
    sign = ["sign", "-k", key, "--tune", 0] if kind == "hash-based" else ["sign"]
    ok(*sign, *IMAGE, "-x", 0, "app.bin", "warm.hex")
    tracemalloc.start()
    try:
        ok(*sign, *IMAGE, *HUGE_SLOT, "-x", 0, "large.bin", "out.hex")
        assert tracemalloc.get_traced_memory()[1] < 4 * size
    finally:
        tracemalloc.stop()
    ok("verify", "out.hex")


def test_lack_of_memory_is_one_line_and_costs_no_leaf(key, refused, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(imgtool.Builder, "build", exhausted)
        refused(1, "out of memory", *SIGN, "-k", key, "app.bin", "out.bin")
    # Later than that, the ledger has the signature, and gives it again.
    with monkeypatch.context() as patch:
        patch.setattr(imgtool.Builder, "hex_trailer", exhausted)
        fails(1, "out of memory", *SIGN, "-k", key, "--pad", "-x", 0, "app.bin", "out.hex")
    assert not Path("out.hex").exists()
    assert ok(*SIGN, "-k", key, "--json", "app.bin", "out.bin").json["reused"]


def test_a_dash_is_a_standard_stream(key, classical):
    for signer in (key, classical["ed25519"]):
        ok(*SIGN, "-k", signer, "app.bin", "out.bin")
        image = Path("out.bin").read_bytes()
        assert piped(*SIGN, "-k", signer, "-", "-", data=firmware()).stdout == image
        reported = piped(*SIGN, "-k", signer, "--json", "app.bin", "-")
        assert reported.stdout == image
        assert json.loads(reported.stderr[reported.stderr.index(b"{") :])["output"]
        assert piped("verify", "-k", signer, "-", data=image).returncode == 0
    signature = piped("sign-file", "-k", key, "-", "-", data=firmware()).stdout
    assert piped("verify-file", "-k", key, "app.bin", "-", data=signature).returncode == 0
    assert ok("getpub", "-k", key, "-o", "-").raw == ok("getpub", "-k", key).raw
    assert not Path("-").exists()
    ok("getpub", "-k", key, "-o", "./-")
    assert Path("-").exists()
    assert leaves_used(key) == 2


def test_piped_firmware_is_not_taken_for_a_passphrase():
    Path("secret").write_text("first line")
    ok("keygen", "-t", "ed25519", "-k", "p.pem", "--passphrase-file", "secret")
    sign = ["sign", "-k", "p.pem", *IMAGE, "-", "out.bin"]
    outcome = piped(*sign, data=b"first line\n" + firmware(), start_new_session=True)
    assert b"a passphrase is needed" in outcome.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and /dev/stdout")
def test_json_neither_corrupts_a_piped_image_nor_trips_over_a_full_disk(key):
    ok(*SIGN, "-k", key, "app.bin", "out.bin")
    sign = [*SIGN, "-k", key, "--json"]
    assert piped(*sign, "app.bin", "/dev/stdout").stdout == Path("out.bin").read_bytes()
    with open("/dev/full", "wb") as full:
        for files, code in (
            (["absent", "out.bin"], 3),
            (["app.bin", "-"], 4),
            (["app.bin", "o"], 1),
        ):
            outcome = piped(*sign, *files, stdout=full, env={**os.environ, "PYTHONUNBUFFERED": ""})
            assert (outcome.returncode, outcome.stderr.count(b"\n")) == (code, 1), outcome.stderr
