"""An image that could not boot, or could not fit, is refused before it costs a leaf."""

import random
import re
import shlex
import struct
from dataclasses import replace
from pathlib import Path

import pytest

import hbs_sign
from hbs_sign.errors import InputError, UsageError
from hbs_sign.image.vector_table import find_vector_table
from tests.support.firmware import BASE_ADDRESS, IMAGE, content, cortex_m, hex_text
from tests.support.tool import PROCESS, leaves_used, ok, stock

SIGN = ["sign", "--tune", 0, *IMAGE]
FILES = ["zephyr.bin", "out.bin"]
OPTIONS = hbs_sign.ImageOptions(version="1", header_size=0x200, slot_size=0x20000)


@pytest.fixture(autouse=True)
def zephyr(folder):
    Path("zephyr.bin").write_bytes(cortex_m())
    Path("zephyr.hex").write_text(hex_text((BASE_ADDRESS, cortex_m())))


def table_follows_header(path):
    image = content(Path(path))
    (header_size,) = struct.unpack_from("<H", image, 8)
    return image[header_size:].startswith(cortex_m(room=0)[:64])


@pytest.mark.parametrize("suffix", ["bin", "hex"])
@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (["--pad-header"], "at 0x400, but MCUboot jumps to 0x200; leave out --pad-header ("),
        (["-H", 32], "; give 0x200 as --header-size"),
        (["-H", 0x1FC], "; give 0x200 as --header-size"),
        (["-H", 0x400], "; give 0x200 as --header-size"),
        (["-H", 0x400, "--pad-header"], "leave out --pad-header and give 0x200 as --header-size"),
    ],
)
def test_a_misplaced_table_is_refused_with_advice_that_works(refused, key, suffix, slip, advice):
    files = [f"zephyr.{suffix}", f"out.{suffix}"]
    refused(3, advice, *SIGN, "-k", key, *slip, *files)
    ok(*SIGN, "-k", key, *files)
    assert table_follows_header(files[1])


def test_bare_firmware_needs_room_added(refused, key):
    Path("zephyr.bin").write_bytes(cortex_m(room=0))
    refused(3, "add --pad-header", *SIGN, "-k", key, *FILES)
    ok(*SIGN, "-k", key, "--pad-header", *FILES)
    assert table_follows_header("out.bin")
    Path("zephyr.bin").write_bytes(b"\xff" * 0x200 + cortex_m(room=0))
    refused(3, "remove the 0x200 blank bytes", *SIGN, "-k", key, "--pad-header", *FILES)


def test_every_way_to_sign_is_guarded(refused, key, public, classical):
    dead = [*SIGN, "--pad-header", *FILES]
    ok(*dead, "-k", key, "--no-vector-check", "--sig-out", "sig")
    Path("out.bin").unlink()
    signer = shlex.join([PROCESS[0], "-c", "open('asked', 'w')"])
    for way in (
        ["-k", key],
        ["-k", key, "-k", classical["ed25519"]],
        ["-k", key, "-E", classical["x25519"]],
        ["-k", key, "-L", "0x20000000"],
        ["-k", public, "--vector-to-sign", "digest"],
        ["-k", public, "--vector-to-sign", "payload"],
        ["-k", public, "--fix-sig", "sig"],
        ["-k", public, "--signer-command", signer],
    ):
        refused(3, "--no-vector-check", *dead, *way)


def test_the_library_is_guarded_and_names_its_own_arguments(key, public):
    dead = replace(OPTIONS, pad_header=True)
    Path("sig").write_bytes(b"unread")
    for call in (
        lambda: hbs_sign.sign_image(key, *FILES, dead),
        lambda: hbs_sign.image_digest(public, "zephyr.bin", dead),
        lambda: hbs_sign.attach_signature(public, "zephyr.bin", "sig", "out.bin", dead),
    ):
        with pytest.raises(InputError, match=re.escape("`pad_header` (`vector_check=False`")):
            call()
    assert leaves_used(key) == 0
    hbs_sign.sign_image(key, *FILES, replace(dead, vector_check=False), tuning=hbs_sign.Tuning())


def test_what_is_not_booted_or_not_cortex_m_is_not_judged(key):
    ok(*SIGN, "-k", key, "--pad-header", "--non-bootable", *FILES)
    ok(*SIGN, "-k", key, "--pad-header", "app.bin", "out.bin")
    generator = random.Random(0)
    assert not any(find_vector_table(bytes(32) + generator.randbytes(64)) for _ in range(20_000))
    assert find_vector_table(cortex_m()[:0x220]) is None


@pytest.mark.parametrize("code", [0x200, 0x0800_0200, 0x1000_0200, 0x2000_0200, 0x9000_0200])
@pytest.mark.parametrize("stack", [0x1000_8000, 0x2000_0000, 0x2003_FFFC, 0x8001_0000])
def test_tables_are_recognised_wherever_code_and_stack_are(code, stack):
    assert find_vector_table(cortex_m(0x400, code, stack)) == 0x400


@pytest.mark.parametrize(
    ("slip", "warning", "override"),
    [
        (["--pad-header"], "could not boot", "--no-vector-check"),
        (["-S", 0], "fits", "--no-size-check"),
    ],
)
def test_a_classical_key_gets_a_warning_and_imgtools_bytes(classical, slip, warning, override):
    sign = ["sign", "-k", classical["ed25519"], *IMAGE, *slip, "zephyr.bin"]
    assert re.fullmatch(f"Warning: .*{warning}.*\n", ok(*sign, "ours.bin").err)
    stock(*sign, "theirs.bin")
    assert Path("ours.bin").read_bytes() == Path("theirs.bin").read_bytes()
    assert ok(*sign, "ours.bin", override).err == ""


def test_a_limit_of_zero_does_not_switch_the_guard_off(refused, key, classical):
    refused(2, "--no-size-check", *SIGN, "-k", key, "-S", 0, *FILES)
    refused(2, "--max-size is 0", *SIGN, "-k", key, "--max-size", 0, *FILES)
    refused(2, "--max-size needs", *SIGN, "-k", classical["ed25519"], "--max-size", 0, *FILES)
    refused(2, "only for a --slot-size of 0", *SIGN, "-k", key, "--no-size-check", *FILES)
    with pytest.raises(UsageError, match="size_check=False"):
        hbs_sign.sign_image(key, *FILES, replace(OPTIONS, slot_size=0))
    ok(*SIGN, "-k", key, "-S", 0, "--no-size-check", *FILES)


@pytest.mark.parametrize("address", [0, 0x10000])
def test_an_image_for_a_fixed_address_is_flagged_even_at_zero(key, address):
    ok(*SIGN, "-k", key, "--rom-fixed", address, *FILES)
    assert struct.unpack_from("<4xI8xI", Path("out.bin").read_bytes()) == (address, 0x100)
