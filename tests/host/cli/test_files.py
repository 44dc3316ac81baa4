"""Files as people really have them."""

import base64
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization

from hbs_sign.image.firmware import SIZE_LIMIT
from hbs_sign.keys.keyfile import read_key
from hbs_sign.ledger.witnesses.witness import witness_path
from tests.support.firmware import BASE_ADDRESS, IMAGE, firmware, hex_text
from tests.support.tool import PROCESS, fails, leaves_used, ok

SIGN = ["sign", "-k", "a.key", "--tune", "0", *IMAGE]
HEX = hex_text((BASE_ADDRESS, firmware()))
LINES = HEX.splitlines(keepends=True)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and /dev")

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "doubled-cr": lambda text: text.replace("\n", "\r\r\n").encode(),
    "blank-lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "indented": lambda text: ("  " + text.replace("\n", " \n\t")).encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "dos-end-mark": lambda text: text.encode() + b"\x1a",
    "utf-8-mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-32": lambda text: text.encode("utf-32"),
    "utf-32-be": lambda text: ("\ufeff" + text).encode("utf-32-be"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}
saved_as = pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)


@pytest.fixture(params=["hash-based", "classical"])
def sign(request, key, classical):
    return SIGN if request.param == "hash-based" else ["sign", "-k", classical["ed25519"], *IMAGE]


@saved_as
def test_hex_gives_the_result_of_the_clean_file(sign, save):
    Path("clean.hex").write_text(HEX)
    Path("APP.HEX").write_bytes(save(HEX.lower()))
    ok(*sign, "clean.hex", "expected.hex")
    ok(*sign, "APP.HEX", "OUT.Hex")
    assert Path("OUT.Hex").read_bytes() == Path("expected.hex").read_bytes()
    Path("OUT.Hex").write_bytes(save(Path("OUT.Hex").read_text()))
    ok("verify", *sign[1:3], "OUT.Hex")
    assert "SHA256" in ok("dumpinfo", "OUT.Hex").out


@saved_as
def test_keys_and_signatures_give_the_result_of_the_clean_file(key, classical, save):
    ok("sign-file", "-k", key, "--tune", 3, "app.bin", "sig")
    wrapped = base64.encodebytes(Path("sig").read_bytes()).decode()
    pem = f"-----BEGIN SIGNATURE-----\n{wrapped}-----END SIGNATURE-----\n"
    for text in (wrapped, pem, Path("sig").read_bytes().hex("\n", 30)):
        Path("pasted.sig").write_bytes(save(text))
        ok("verify-file", "-k", key, "app.bin", "pasted.sig")
    for source in (key, classical["ecdsa-p256"], classical["rsa-2048"]):
        expected = ok("getpub", "-k", source, "-e", "raw").raw
        exports = [ok("getpub", "-k", source, "-e", form).out for form in ("pem", "lang-c")]
        for text in (source.read_text(), *exports):
            Path("pasted").write_bytes(save(text))
            assert ok("getpub", "-k", "pasted", "-e", "raw").raw == expected


def test_a_classical_key_may_be_der(classical):
    pem = classical["ed25519"]
    private = serialization.load_pem_private_key(pem.read_bytes(), None)
    form = serialization.Encoding.DER, serialization.PrivateFormat.PKCS8
    Path("key.der").write_bytes(private.private_bytes(*form, serialization.NoEncryption()))
    ok("getpub", "-k", pem, "-e", "der", "-o", "public.der")
    ok("sign", "-k", "key.der", *IMAGE, "app.bin", "out.bin")
    ok("verify", "-k", "public.der", "out.bin")


@posix_only
def test_two_paths_to_one_key_share_one_ledger(folder):
    home = folder / "clés de l'été"
    home.mkdir()
    ok("keygen", "-t", "lms-sha256-h5-w4", "-k", home / "my key")
    Path("link.key").symlink_to(home / "my key")
    Path("linked folder").symlink_to(home)
    paths = [home / "my key", "link.key", "linked folder/my key", home / ".." / "link.key"]
    for leaf, path in enumerate(paths):
        sign = ["sign", "-k", path, "--tune", 0, *IMAGE, "-v", leaf, "--json"]
        assert ok(*sign, "app.bin", home / "signé 1.bin").json["leaf"] == leaf


def test_a_name_that_the_console_cannot_show_is_still_reported(key):
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    report = subprocess.check_output([*PROCESS, *SIGN, "app.bin", "固件.bin"], env=environment)
    assert b"Leaf 0" in report


def with_line(number, line):
    return "".join([*LINES[:number], line, *LINES[number + 1 :]])


BAD_INPUTS = {
    "cut between records": ("a.hex", "".join(LINES[:-20]), "truncated"),
    "cut inside a record": ("a.hex", HEX[:1000], "truncated"),
    "only the end missing": ("a.hex", "".join(LINES[:-1]), "truncated"),
    "checksum": ("a.hex", with_line(2, LINES[2][:-3] + "00\n"), "line 3"),
    "stray text": ("a.hex", with_line(4, "hello\n"), "line 5"),
    "overlap": ("a.hex", with_line(4, LINES[3] + LINES[4]), "twice"),
    "two files joined": ("a.hex", HEX + HEX, "after the end-of-file record"),
    "unknown record": ("a.hex", ":00000006FA\n" + HEX, "type 6"),
    "no data": ("a.hex", LINES[-1], "no data"),
    "option bytes": (
        "a.hex",
        hex_text((BASE_ADDRESS, firmware()), (0x1FFF_C000, b"\xaa\x55")),
        "far-off segment: the data at 0x1fffc000",
    ),
    "just past the slot": (
        "a.hex",
        hex_text((BASE_ADDRESS, firmware()), (BASE_ADDRESS + 0x20000, b"x")),
        "far-off",
    ),
    "hex beyond the slot": ("a.hex", hex_text((0, bytes(0x20001))), "do not fit"),
    "bin beyond the slot": ("a.bin", "x" * 0x20001, "do not fit"),
    "empty hex": ("a.hex", "", "empty"),
    "empty bin": ("a.bin", "", "empty"),
    "elf": ("a.elf", "\x7fELF\x01\x01\x01" + "\0" * 999, "ELF"),
    "elf named hex": ("a.hex", "\x7fELF\x01\x01\x01" + "\0" * 999, "ELF"),
    "binary named hex": ("a.hex", "\0" * 5000, "not Intel HEX"),
    "hex named bin": ("a.bin", HEX, "Intel HEX"),
    "s-records": ("a.s19", "S00600004844521B\n", "S-record"),
}


@pytest.mark.parametrize(("name", "text", "cause"), BAD_INPUTS.values(), ids=BAD_INPUTS)
def test_bad_input_is_named(sign, refused, name, text, cause):
    Path(name).write_text(text)
    refused(3, cause, *sign, "--pad-header", name, "out.bin")


@pytest.mark.parametrize("name", ["signed.bin", "signed.hex"])
def test_a_signed_image_is_signed_again_only_as_data(sign, refused, name):
    ok(*sign, "-x", 0x1000, "app.bin", name)
    refused(3, "already signed", *sign, name, "out.bin")
    refused(3, "already signed", *sign, "--pad-header", name, "out.bin")
    ok(*sign, "--pad-header", "--non-bootable", name, "out.bin")


def test_missing_and_misplaced_inputs(sign, refused, folder):
    refused(3, "cannot read absent.bin", *sign, "absent.bin", "out.bin")
    refused(3, "cannot read", *sign, folder, "out.bin")
    refused(3, "--pad-header", *SIGN, "-H", 0x400, "app.bin", "out.bin")
    refused(3, "cannot read", "sign-file", "-k", "a.key", "absent.bin", "out.sig")


@pytest.mark.parametrize("command", [["sign", *IMAGE], ["sign-file"]], ids=["sign", "sign-file"])
def test_bad_keys_are_named(refused, public, command):
    text = Path("a.key").read_text()
    for content, cause in [
        (public.read_text(), "is a public key"),
        (public.read_text()[:-30], "no END line"),
        (public.read_text().replace("M", "?", 1), "base64"),
        ("", "empty"),
        ("not a key at all\n", "key"),
        (text[: len(text) // 2], "damaged"),
    ]:
        Path("bad").write_text(content)
        refused(5, cause, *command, "-k", "bad", "app.bin", "out")
    refused(5, "cannot read absent", *command, "-k", "absent", "app.bin", "out")
    refused(5, "a.key.state", *command, "-k", "a.key.state", "app.bin", "out")


WRITERS = {
    "sign": [*SIGN, "app.bin"],
    "sig-out": [*SIGN, "app.bin", "out.bin", "--sig-out"],
    "digest": [*SIGN, "--vector-to-sign", "digest", "app.bin"],
    "sign-file": ["sign-file", "-k", "a.key", "app.bin"],
    "getpub": ["getpub", "-k", "a.key", "-o"],
}


@posix_only
@pytest.mark.parametrize("command", WRITERS.values(), ids=WRITERS)
def test_bad_outputs_are_refused(refused, classical, folder, command):
    Path("link").symlink_to("a.key.state")
    Path("loop").symlink_to("loop")
    os.link("a.key", "hard")
    Path("other.pem").write_bytes(classical["ed25519"].read_bytes())
    ok("keygen", "-t", "lms-sha256-h5-w1", "-k", "b.key")
    state = ["a.key.state", "a.key.state-journal", "a.key.cache", "link", "b.key.state"]
    state.append(witness_path(read_key("b.key").id))
    for output in ["a.key", "./a.key", "hard", "b.key", "other.pem", *state]:
        refused(4, "will not write", *command, output)
    for output in ["absent/out", "app.bin/out", folder, "loop", "x" * 300]:
        refused(4, "cannot write", *command, output)


def test_a_signature_never_replaces_its_file_or_its_image(refused):
    refused(4, "will not write", *WRITERS["sign-file"], "app.bin")
    refused(4, "will not write", *WRITERS["sig-out"], "out.bin")


@pytest.mark.parametrize("key_type", ["lms-sha256-h5-w4", "ed25519"])
def test_keygen_never_overwrites_and_keeps_the_key_private(refused, key_type):
    for name in ("a.key", "app.bin"):
        refused(4, "already exists", "keygen", "-t", key_type, "-k", name)
    refused(4, "cannot write", "keygen", "-t", key_type, "-k", "absent/new")
    ok("keygen", "-t", key_type, "-k", "new")
    assert os.name != "posix" or Path("new").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("code", "command"),
    [
        (3, [*SIGN, "huge.bin", "out.bin"]),
        (3, [*SIGN, "huge.hex", "out.bin"]),
        (3, [*SIGN, "--custom-tlv-file", "0xa0", "huge.bin", "app.bin", "out.bin"]),
        (3, ["verify", "-k", "a.key", "huge.bin"]),
        (3, ["dumpinfo", "huge.hex"]),
        (3, ["verify-file", "-k", "a.key", "app.bin", "huge.bin"]),
        (5, ["getpub", "-k", "huge.bin"]),
    ],
)
def test_input_past_the_limit_is_refused_unread(refused, code, command):
    for name, size in (("huge.bin", SIZE_LIMIT + 1), ("huge.hex", 3 * SIZE_LIMIT + 1)):
        with open(name, "wb") as file:
            file.truncate(size)
    refused(code, "too large: the limit is", *command)
    tracemalloc.start()
    try:
        fails(code, "too large", *command)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


@posix_only
def test_endless_input_is_refused(refused):
    refused(3, "too large", *SIGN, "/dev/zero", "out.bin")
    refused(5, "too large", "getpub", "-k", "/dev/zero")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/stdin and /dev/stdout")
def test_pipes_carry_the_image_and_not_the_report(key):
    ok(*SIGN, "app.bin", "out.bin")
    command = [*PROCESS, *SIGN, "/dev/stdin", "/dev/stdout"]
    piped = subprocess.run(command, input=firmware(), capture_output=True, check=True)
    assert piped.stdout == Path("out.bin").read_bytes()
    assert leaves_used(key) == 1
