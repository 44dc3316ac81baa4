"""Differential tests against stock imgtool."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import cbor2
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from imgtool.main import imgtool
from intelhex import IntelHex

from hbs_sign.cli.group import sign_tool
from tests.support.firmware import IMAGE, assemble, content, dissect, firmware, hex_text
from tests.support.properties import seeded
from tests.support.tool import PROCESS, leaves_used, ok, run, stock

differential = seeded(100)


def flag(name):
    return st.just([name])


def option(name, *values):
    return st.sampled_from(values).map(lambda value: [name, *str(value).split("|")])


SHARED_OPTIONS = [
    *map(flag, ["--pad", "--confirm", "--test", "--overwrite-only", "--non-bootable"]),
    *map(flag, ["--pad-sig", "--save-enctlv", "--clear"]),
    option("--align", 1, 2, 4, 8, 16, 32),
    option("--max-align", 8, 16, 32),
    option("-M", 1, 16, 200),
    option("-R", "0", "0xff"),
    option("-x", 0, "0x8020000", "0xfff0"),
    option("-L", 0, "0x20000000"),
    option("-F", "0x10000"),
    option("-s", 0, 7, "0xffffffff", "auto"),
    option("-d", "(1, 2.3.4+5)", "(0,1), (2,0.9)"),
    option("--vid", "example.com", "12345678-1234-5678-1234-567812345678"),
    option("--cid", "0123456789abcdef0123456789ABCDEF"),
    option("--custom-tlv", "0xa0|text é", "0xfffe|0x00ff", "300|"),
    option("--custom-tlv-file", "0xb1|app.bin"),
    option("--sha", "auto", 256),
    option("--hmac-sha", "auto", 256),
    option("--encrypt-keylen", 128, 256),
]
KEYED_OPTIONS = [option("--boot-record", "SPE"), option("--public-key-format", "hash", "full")]
CLASSICAL_OPTIONS = [
    flag("--pure"),
    option("--sha", 384, 512),
    option("-e", "big"),
    option("--compression", "lzma2", "lzma2armthumb"),
    option("--vector-to-sign", "digest", "payload"),
]


@st.composite
def requests(draw, choices):
    """An input file's name and content, the output's extension, and options."""
    header_size = draw(st.sampled_from([32, 0x100, 0x400]))
    pad_header = draw(st.booleans())
    code = b"\x01" + draw(st.binary(max_size=40)) * draw(st.integers(1, 30))
    data = code if pad_header else bytes(header_size) + code
    version = draw(st.sampled_from(["0", "1.2", "3.4.5", "255.255.65535+4294967295"]))
    options = ["-v", version, "-H", header_size, "-S", draw(st.sampled_from([0x8000, 0x7FE0]))]
    options += ["--pad-header"] * pad_header
    options += [word for words in draw(st.lists(st.one_of(choices), max_size=7)) for word in words]
    if draw(st.booleans()):
        return "in.bin", data, draw(st.sampled_from([".bin", ".img"])), options
    base = draw(st.sampled_from([0, 0x1000, 0xFFF0, 0x0800_C000]))
    text = hex_text((base, data), (base + len(data) + draw(st.integers(0, 50)), b"tail"))
    return "in.hex", text.encode(), draw(st.sampled_from([".bin", ".hex"])), options


# With this among the examples, two tools that refuse everything do not pass as equal.
PLAIN = ("in.bin", firmware(), ".bin", IMAGE)


def both(request, our_keys, their_keys):
    name, data, suffix, options = request
    Path(name).write_bytes(data)
    ours, theirs = Path(f"ours{suffix}"), Path(f"theirs{suffix}")
    ours.unlink(missing_ok=True)
    expected = stock("sign", *their_keys, *options, name, theirs)
    outcome = run("sign", *our_keys, *options, name, ours)
    assert outcome.code == expected.code, outcome.err
    assert ours.exists() == (expected.code == 0)
    assert ours.exists() or request != PLAIN
    return (ours, theirs, outcome.out == expected.out) if ours.exists() else (None, None, None)


@differential
@given(requests(SHARED_OPTIONS + KEYED_OPTIONS + CLASSICAL_OPTIONS * 2), st.booleans())
@example(PLAIN, True)
def test_classical_output_is_imgtools_byte_for_byte(classical, request_, signed):
    keys = ["-k", classical["ed25519"]] if signed else []
    ours, theirs, same_remarks = both(request_, keys, keys)
    if ours:
        assert ours.read_bytes() == theirs.read_bytes()
        assert same_remarks


@pytest.fixture(scope="module")
def roomy_key(tmp_path_factory):
    path = tmp_path_factory.mktemp("roomy") / "roomy.key"
    ok("keygen", "-t", "lms-sha256-h10-w4", "-k", path)
    return path


def check_same_but_for_our_tlvs(ours, theirs, key):
    hashed, tlvs, rest = dissect(content(ours))
    their_hashed, their_tlvs, their_rest = dissect(content(theirs))
    assert hashed == their_hashed
    place = [kind for kind, _ in tlvs].index(0x48A0) - 1
    kept = tlvs[:place] + tlvs[place + 3 :]
    # The wrapped AES key is random.
    assert [(kind, len(value) if kind == 0x33 else value) for kind, value in kept] == [
        (kind, len(value) if kind == 0x33 else value) for kind, value in their_tlvs
    ]
    if their_rest:
        assert len(content(ours)) == len(content(theirs))
    assert rest == their_rest[len(assemble(b"", tlvs)) - len(assemble(b"", their_tlvs)) :]
    if ours.suffix == ".hex":
        first, *trailer = IntelHex(str(ours)).segments()
        their_first, *their_trailer = IntelHex(str(theirs)).segments()
        assert (first[0], trailer) == (their_first[0], their_trailer)
    ok("verify", "-k", key, "--partial", ours)


@differential
@given(requests(SHARED_OPTIONS), st.booleans())
@example(PLAIN, True)
def test_hash_based_image_has_imgtools_header_digest_and_trailer(
    roomy_key, classical, request_, encrypted
):
    wrap = ["-E", classical["x25519"], "--clear"] * encrypted
    ours, theirs, _ = both(request_, ["-k", roomy_key, "--tune", 1, *wrap], wrap)
    if ours:
        check_same_but_for_our_tlvs(ours, theirs, roomy_key)


@differential
@given(requests(SHARED_OPTIONS + KEYED_OPTIONS * 4))
@example(PLAIN)
def test_hybrid_image_is_imgtools_with_our_tlvs_added(roomy_key, classical, request_):
    keys = ["-k", classical["ed25519"]]
    ours, theirs, _ = both(request_, [*keys, "-k", roomy_key, "--tune", 1], keys)
    if ours:
        check_same_but_for_our_tlvs(ours, theirs, roomy_key)


def test_boot_record_names_the_hash_based_key_as_the_signer(key):
    ok("sign", "-k", key, "--tune", 0, *IMAGE, "--boot-record", "app", "app.bin", "ours.bin")
    stock("sign", *IMAGE, "--boot-record", "app", "app.bin", "theirs.bin")
    ours, theirs = (dissect(Path(name).read_bytes())[0] for name in ("ours.bin", "theirs.bin"))
    key_hash = hashlib.sha256(ok("getpub", "-k", key, "-e", "raw").raw).digest()
    assert cbor2.loads(ours[len(firmware()) + 8 :])[5] == key_hash
    assert ours.replace(key_hash, bytes(32)) == theirs


@pytest.mark.parametrize(
    "words",
    [
        "--pure",
        "--sha 384",
        "--sha 512",
        "--endian big",
        "--compression lzma2",
        "--compression lzma2armthumb",
        "--public-key-format full",
        "--custom-tlv 0x48a0 x",
        "--custom-tlv 0x10 x",
        "--custom-tlv tag x",
        "--custom-tlv 0xa0 0x123",
        "--custom-tlv 0xa0 a --custom-tlv 160 b",
        "--custom-tlv 0xa0 " + "a" * 65_533,
        "--version 256",
        "--header-size 0x10000",
        "--security-counter -1",
        "--load-addr 0x100000000",
        "--dependencies (300,1.0)",
        "--cid name",
        "--vid \x01",
        "--boot-record longer-than-twelve",
        "--load-addr 1 --rom-fixed 1",
        "--pad --slot-size 0xffffffff",
        "--sig-out sig --vector-to-sign digest",
    ],
    ids=lambda words: words[:40],
)
def test_an_option_that_cannot_work_is_refused_by_name(refused, words):
    words = words.split(" ")
    refused(2, words[0], "sign", "-k", "a.key", *IMAGE, *words, "app.bin", "out.bin")


def test_hex_output_needs_an_address_that_exists(refused):
    sign = ["sign", "-k", "a.key", *IMAGE]
    refused(2, "--hex-addr", *sign, "app.bin", "out.hex")
    refused(3, "address space", *sign, "-x", "0xfffffff0", "app.bin", "out.hex")


@pytest.mark.parametrize("name", imgtool.list_commands(None))
def test_every_command_and_option_of_imgtool_exists(name):
    def spellings(group):
        parameters = group.get_command(None, name).params
        return {(word, each.nargs) for each in parameters for word in each.opts}

    assert spellings(imgtool) <= spellings(sign_tool)


@pytest.mark.parametrize("name", ["ecdsa-p256", "ecdsa-p384", "ed25519", "rsa-2048", "rsa-3072"])
def test_each_program_verifies_the_others_classical_images(classical, name):
    key = ["-k", classical[name]]
    ok("create", *key, *IMAGE, "--sig-out", "sig", "app.bin", "ours.bin")
    stock("sign", *key, *IMAGE, "app.bin", "theirs.bin")
    assert stock("verify", *key, "ours.bin").out == ok("verify", *key, "theirs.bin").out
    fixed = ["sign", "--fix-sig", "sig", "--fix-sig-pubkey", classical[name], *IMAGE, "app.bin"]
    ok(*fixed, "fixed.bin")
    assert Path("fixed.bin").read_bytes() == Path("ours.bin").read_bytes()
    Path("bad.bin").write_bytes(Path("ours.bin").read_bytes().replace(firmware()[-8:], bytes(8)))
    theirs, ours = stock("verify", *key, "bad.bin"), run("verify", *key, "bad.bin")
    assert (ours.code, ours.out) == (theirs.code, theirs.out) == (1, "Image has an invalid hash\n")


@pytest.mark.parametrize("name", ["ecdsa-p256", "ecdsa-p384", "ed25519", "x25519", "rsa-2048"])
@pytest.mark.parametrize(
    "words",
    [
        "getpub",
        "getpub -l rust",
        "getpub -e lang-c --name-suffix _2",
        "getpub -e pem",
        "getpub -e raw",
        "getpub -e raw --name-suffix _2",
        "getpub -e pem -l c",
        "getpubhash",
        "getpubhash -e raw",
        "keyinfo",
        "keyinfo --require public",
    ],
)
def test_key_commands_print_what_imgtool_prints(classical, name, words):
    arguments = [*words.split(), "-k", classical[name]]
    ours, theirs = run(*arguments), stock(*arguments)
    assert (ours.code, ours.raw) == (theirs.code, theirs.raw)


def run_stock_process(*arguments):
    command = [sys.executable, "-m", "imgtool.main", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def test_getpriv_and_version_print_what_imgtool_prints(classical, refused):
    getpriv = ["getpriv", "-k", str(classical["ecdsa-p256"]), "--minimal", "-f", "openssl"]
    assert subprocess.check_output([*PROCESS, *getpriv]) == run_stock_process(*getpriv)
    assert ok("version").raw == stock("version").raw
    refused(2, "getpriv", "getpriv", "-k", "a.key")


@pytest.mark.parametrize("image", ["out.bin", "out.hex"])
@pytest.mark.parametrize("form", [[], ["-f", "json"], ["-f", "yaml"]])
def test_dumpinfo_of_a_classical_image_is_imgtools(classical, image, form):
    ok("sign", "-k", classical["ed25519"], *IMAGE, "-s", 1, "--pad", "-x", 64, "app.bin", image)
    assert ok("dumpinfo", *form, image).raw == stock("dumpinfo", *form, image).raw
    ok("dumpinfo", *form, "-o", "ours", image)
    stock("dumpinfo", *form, "-o", "theirs", image)
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()


def test_dumpinfo_names_our_tlvs_and_stock_imgtool_reads_them(key):
    ok("sign", "-k", key, "--tune", 2, *IMAGE, "--confirm", "app.bin", "out.bin")
    ours = ok("dumpinfo", "-f", "json", "out.bin").json
    theirs = json.loads(run_stock_process("dumpinfo", "-f", "json", "out.bin"))
    names = [[tlv.pop("type_name") for tlv in each["tlv_area"]["tlvs"]] for each in (ours, theirs)]
    assert names[0] == ["SHA256", "KEYHASH", "HBS_COUNTER", "LMS"]
    assert ours == theirs
    assert "type: LMS (0x26)" in ok("dumpinfo", "out.bin").out
    assert stock("verify", "out.bin").code == 0
    assert leaves_used(key) == 1
