"""A list's TOML, and the bytes that it becomes."""

import hashlib
import struct
from pathlib import Path

import pyhsslms
import pytest
from intelhex import IntelHex

import hbs_sign
from hbs_sign.errors import InputError
from hbs_sign.trust.encoding import decode_signed
from tests.support.tool import fails, ok
from tests.support.trust import keygen, signed_list, write_list

HEAD = 'product = "sensor"\nserial = 2\n'
OWNER = '[[key]]\nfile = "owner.pem"\nmay = ["trust", "images"]\n'
FACTORY = ("trust", "factory", "--size", "0x4000")


def raw(name):
    return ok("getpub", "-k", f"{name}.pem", "-e", "raw").raw


def test_the_bytes_are_those_of_the_reference():
    keygen("root", key_type="hss-sha256-h5-w4+h5-w8")
    keys = {"owner": "trust bootloader", "root": ("image:0 image:7", [[64, 95], 17, 18])}
    data = signed_list(7, keys).read_bytes()

    owner = struct.pack("<IHHH14x", 0x30000, 0x26, 56, 0) + raw("owner")
    root = struct.pack("<IHHHBB12x", 0x81, 0x48A1, 60, 2, 5, 4) + raw("root")
    root += struct.pack("<4Q", 17, 18, 64, 95)
    body = b"HBS trust list 1" + b"sensor".ljust(32, b"\0")
    body += struct.pack("<II", 7, 56 + len(owner + root)) + owner + root
    signer = hashlib.sha256(raw("owner")).digest() + struct.pack("<HH", 0x26, 2348)
    assert data[:-2348] == body + signer

    assert pyhsslms.LmsPublicKey.deserialize(raw("owner")).verify(body, data[-2348:])


@pytest.mark.parametrize(
    "key_type", ["hss-sha256-h5-w8+h5-w2+h5-w4", "xmssmt-sha2-20-4-256", "slh-dsa-sha2-128f"]
)
def test_a_list_reads_back_as_it_was_written(key_type, release):
    keygen("other", key_type=key_type)
    revoked = [] if "slh" in key_type else [[3, 3], [1024, 2047]]
    listed = signed_list(2, {"other": ("trust image:1", revoked), "product": "images"}, by="other")
    ok(*FACTORY, "--address", "0x1c000", "2.toml", "2.hex")
    files = {"source": "2.toml", "signed": listed, "store": "2.hex"}
    files["image"] = release("product", "1", "--trust", listed)
    for kind, file in files.items():
        shown = ok("trust", "show", "--json", file).json
        (found,) = shown["lists"]
        assert (shown["kind"], found["product"], found["serial"]) == (kind, "sensor", 2)
        key = found["keys"][0]
        assert (key["key_type"], key["may"]) == (key_type, ["trust", "image:1"])
        assert key["revoked_leaves"] == revoked
        assert found["signed_by"] == (key["key_hash"] if kind in ("signed", "image") else None)
    assert "may sign: trust, image:1" in ok("trust", "show", listed).out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("product = ", "valid TOML"),
        ("a = " + "[" * 5000, "valid TOML"),
        (HEAD.replace("2", "9" * 5000) + OWNER, "2.toml"),
        (HEAD, "`key`"),
        (HEAD + "key = []", "needs a [[key]]"),
        (HEAD + OWNER * 41, "at most 40"),
        (HEAD + "seriel = 3\n" + OWNER, "unknown field `seriel`"),
        (HEAD + OWNER + "revoked = [1]", "unknown field `revoked`"),
        (HEAD.replace("2", '"2"') + OWNER, "`serial`"),
        (HEAD.replace("2", "true") + OWNER, "`serial`"),
        (HEAD.replace("2", "-1") + OWNER, "serial must be"),
        (HEAD.replace("2", "4294967296") + OWNER, "serial must be"),
        (HEAD.replace("sensor", "") + OWNER, "printable"),
        (HEAD.replace("sensor", r"a\u0000") + OWNER, "printable"),
        (HEAD.replace("sensor", "sensor ") + OWNER, "no space"),
        (HEAD.replace("sensor", "é" * 17) + OWNER, "34 bytes, and the limit is 32"),
        (HEAD + OWNER.replace("images", "image"), "'image' is not a right"),
        (HEAD + OWNER.replace("images", "image:8"), "image:0 to image:7"),
        (HEAD + OWNER.replace('"trust", "images"', ""), "leave it out"),
        (HEAD + OWNER.replace("owner.pem", r"a\u0000"), "not the name of a file"),
        (HEAD + OWNER + OWNER.replace(".pem", ".key"), "are the same key"),
        (HEAD + OWNER + "revoked_leaves = [32]", "leaf 32 cannot be revoked, only 0 to 31"),
        (HEAD + OWNER + "revoked_leaves = [-1]", "leaf -1"),
        (HEAD + OWNER + "revoked_leaves = [[9, 3]]", "ends before it starts"),
        (HEAD + OWNER + "revoked_leaves = [[1, 2, 3]]", "key[0].revoked_leaves[0]"),
        (HEAD + 'reserve = ["rsa-2048"]\n' + OWNER, "reserve: unknown key type"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_in_the_source_is_named(text, cause):
    Path("2.toml").write_text(text, encoding="utf-8")
    fails(3, cause, "trust", "show", "2.toml")


def test_keys_that_cannot_be_listed():
    keygen("ecdsa", key_type="ecdsa-p256")
    keygen("stateless", key_type="slh-dsa-sha2-128f")
    keygen("root", key_type="hss-sha256-h5-w4+h5-w4")
    ok("getpub", "-k", "root.key", "-e", "der", "-o", "bare.pem")
    for code, cause, keys in (
        (5, "missing.pem", {"missing": "trust"}),
        (5, "not a hash-based key", {"ecdsa": "trust"}),
        (5, "lower levels", {"bare": "trust"}),
        (3, "no leaves to revoke", {"stateless": ("trust", [0])}),
    ):
        fails(code, cause, "trust", "show", write_list(2, keys))


def test_the_longest_list_is_taken_and_one_more_range_is_not():
    keygen("root", key_type="hss-sha256-h5-w4+h5-w4")
    keys = {"root": ("trust images", list(range(1, 239, 2)))}
    assert hbs_sign.show_trust(signed_list(2, keys, by="root")).lists[0].size == 2044
    keys["root"][1].append(1000)
    fails(3, "take 2060 bytes, and the limit is 2048", "trust", "show", write_list(3, keys))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_any_editor_and_any_working_folder_will_do(encoding, monkeypatch):
    Path("2.toml").write_text(HEAD + OWNER, encoding=encoding, newline="\r\n")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert hbs_sign.show_trust("../2.toml").lists[0].keys[0].file == Path("../owner.pem")


def test_a_damaged_list_is_an_error_and_never_a_crash():
    data = signed_list(2, {"owner": ("trust images", [3])}).read_bytes()
    for size in range(1, 220):
        with pytest.raises(InputError):
            decode_signed(data[:size], "list")
    noticed = 0
    for place in range(220):
        try:
            (found,) = decode_signed(data[:place] + b"\x9b" + data[place + 1 :], "list")
            assert found.product.isprintable()
        except InputError:
            noticed += 1
    assert noticed >= 16 + 4 + 20


def test_the_factory_hex_covers_the_whole_partition():
    ok(*FACTORY, "--address", "0x0800c000", "1.toml", "trust.hex")
    ok(*FACTORY, "1.toml", "trust.bin")
    ok("trust", "sign", "-k", "owner.pem", "--export-message", "1.toml", "1.message")
    records, data = IntelHex("trust.hex"), Path("trust.bin").read_bytes()
    assert records.segments() == [(0x0800C000, 0x08010000)]
    assert records.tobinstr() == data
    content = b"HBSr" + bytes(92) + Path("1.message").read_bytes()
    record = b"HBSs" + bytes(28) + hashlib.sha256(content).digest() + content + bytes(8)
    assert data == record.ljust(0x4000, b"\xff")

    Path("trust.bin").write_bytes(data[:200] + b"\1" + data[201:])
    fails(3, "no intact", "trust", "show", "trust.bin")


def test_a_factory_list_that_cannot_work_is_not_written():
    fails(2, "--address", *FACTORY, "1.toml", "trust.hex")
    fails(2, "--address", *FACTORY, "--address", "0", "1.toml", "trust.bin")
    fails(2, "32-bit", *FACTORY, "--address", "0xfffff000", "1.toml", "trust.hex")
    fails(2, "4416 bytes at least", "trust", "factory", "--size", "0x1000", "1.toml", "trust.bin")
    fails(4, "will not write", *FACTORY, "1.toml", "owner.pem")
    fails(3, "never be replaced", *FACTORY, write_list(2, {"product": "images"}), "trust.bin")
    assert not [*Path().glob("trust.*")]


def test_the_configuration_has_the_named_and_the_reserved_schemes():
    source = write_list(1, {"owner": "trust images"}, reserve=["slh-dsa-shake-128s"])
    printed = ok("trust", "config", source, "--out-dir", "out").json
    assert Path("out/hbs_user_config.h").read_text().splitlines()[1:] == [
        "#define HBS_LMS_SUITES (HBS_SHA2_N32)",
        "#define HBS_SLH_DSA_SUITES (HBS_SHAKE256_N16)",
        "#define HBS_TRUST 1",
    ]
    assert (printed["tlv_size"], printed["files"]) == (7856 + 52, ["owner.pem"])
