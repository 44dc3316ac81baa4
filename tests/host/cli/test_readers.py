"""The readers of public keys, Intel HEX and images: against published data, and by property."""

import base64
import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from intelhex import IntelHex

from hbs_sign.errors import InputError, KeyFileError
from hbs_sign.image import layout
from hbs_sign.image.ihex import encode_hex, read_hex, read_segments
from hbs_sign.keys import pubkey
from hbs_sign.keys.anykey import load_key
from hbs_sign.schemes import PublicKey, parse_type, standard_types
from hbs_sign.support import asn1
from tests.support import vectors
from tests.support.firmware import IMAGE, content, dissect, hex_text
from tests.support.properties import seeded
from tests.support.tool import fails, ok, run

properties = seeded(150)
HSS_TYPES = ["hss-sha256-h5-w8", "hss-shake256-192-h10-w4+h5-w8", "hss-sha256-h5-w1+h5-w2+h25-w4"]


@st.composite
def public_keys(draw):
    key_type = parse_type(draw(st.sampled_from([*standard_types(), *HSS_TYPES * 8])))
    size = key_type.public_key_size - len(key_type.public_key_header)
    body = draw(st.randoms(use_true_random=True)).randbytes(size)
    return PublicKey(key_type, key_type.public_key_header + body)


@st.composite
def damaged(draw, data):
    """`data` with a few short stretches replaced, and perhaps cut short."""
    data = bytearray(data)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, min(len(data), 200)))
        data[start : start + draw(st.integers(0, 2))] = draw(st.binary(max_size=2))
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


@properties
@given(public_keys(), st.sampled_from(pubkey.ENCODINGS))
def test_every_encoding_reads_back(key, encoding):
    bare = encoding == "raw" or (encoding == "der" and key.type.family == "hss")
    data = pubkey.encode_public(key, encoding)
    assert pubkey.decode_public(data, Path("key"), key.type.name if bare else None) == key


@properties
@given(public_keys(), st.sampled_from(pubkey.ENCODINGS), st.data())
def test_a_damaged_key_is_read_or_refused_in_one_line(key, encoding, data):
    Path("key").write_bytes(data.draw(damaged(pubkey.encode_public(key, encoding)) | st.binary()))
    try:
        public = load_key(Path("key")).public
    except KeyFileError as error:
        assert "\n" not in str(error)
    else:
        assert len(public.raw) == public.type.public_key_size


def test_a_raw_key_that_could_be_of_two_schemes_needs_a_name():
    Path("raw").write_bytes((1).to_bytes(4, "big") + bytes(range(64)))
    fails(5, "--scheme", "getpub", "-k", "raw")
    for scheme, name in (("xmss", "xmss-sha2-10-256"), ("xmssmt", "xmssmt-sha2-20-2-256")):
        assert name in ok("getpub", "-k", "raw", "--scheme", scheme).out


def test_a_scheme_that_contradicts_a_raw_key_is_refused(key):
    ok("getpub", "-k", key, "-e", "raw", "-o", "raw")
    ok("getpub", "-k", "raw", "--scheme", "lms")
    for scheme in ("xmss", "lms-sha256-h10-w4", "nonsense"):
        fails(5, scheme, "getpub", "-k", "raw", "--scheme", scheme)


@pytest.mark.parametrize("record", vectors.cases("x509-certificates"))
def test_certificates_of_the_rfcs(record):
    certificate, spki = bytes.fromhex(record["certificate"]), bytes.fromhex(record["spki"])
    armoured = base64.encodebytes(certificate)
    pem = b"-----BEGIN CERTIFICATE-----\n" + armoured + b"-----END CERTIFICATE-----\n"
    scheme = record["params"] if record["scheme"] == "slh-dsa" else record["scheme"]
    for form in (spki, certificate, pem):
        Path("key").write_bytes(form)
        assert ok("getpub", "-k", "key", "-e", "der").raw == spki
    Path("raw").write_bytes(bytes.fromhex(record["public_key"]))
    assert ok("getpub", "-k", "raw", "--scheme", scheme, "-e", "der").raw == spki
    exported = ok("getpub", "-k", "key", "-e", "pem").out.splitlines()
    assert base64.b64decode("".join(exported[1:-1])) == spki

    signed, _, signature = asn1.elements(certificate)
    Path("signed").write_bytes(signed)
    Path("sig").write_bytes(signature)
    ok("verify-file", "-k", "key", "signed", "sig")


@pytest.mark.parametrize("family", ["lms", "hss", "xmss", "xmssmt", "slh-dsa"])
def test_verify_file_agrees_with_the_vectors(family):
    records = [
        record
        for record in vectors.records(f"{family}-verify")
        if record.get("interface") != "internal" and not record.get("context")
    ]
    if not records:
        pytest.skip("no public test vectors; set HBS_VECTORS to their folder")
    for record in records:
        for name in ("public_key", "message", "signature"):
            Path(name).write_bytes(bytes.fromhex(record[name]))
        scheme = record["params"] if family == "slh-dsa" else family
        outcome = run("verify-file", "-k", "public_key", "--scheme", scheme, "message", "signature")
        assert outcome.code == (0 if record["valid"] else 1), (record["id"], outcome.err)


segments = st.lists(st.tuples(st.integers(0, 300), st.binary(min_size=1)), min_size=1, max_size=4)


def hex_file(base, pieces):
    placed = []
    for gap, data in pieces:
        placed.append((base + gap, data))
        base += gap + len(data)
    return hex_text(*placed)


@properties
@given(st.sampled_from([0, 0xFFF0, 0xFFFF, 0x0800_FFE9, 0xFFFF_0000]), segments)
def test_hex_is_read_and_written_as_by_the_intelhex_package(base, pieces):
    Path("a.hex").write_text(hex_file(base, pieces))
    theirs = IntelHex("a.hex")
    assert read_hex(Path("a.hex"), 1 << 20) == (theirs.minaddr(), theirs.tobinstr())
    assert b"".join(encode_hex(read_segments(Path("a.hex"), 1 << 20))) == Path("a.hex").read_bytes()


def test_hex_with_segment_addresses_start_records_and_any_order():
    lines = [":020000021000EC", ":01000200CC31", ":01000000AA55", ":0400000300001000E9"]
    Path("a.hex").write_text("\n".join([*lines, ":00000001FF"]))
    assert read_hex(Path("a.hex"), 1 << 20) == (0x10000, b"\xaa\xff\xcc")


def test_hex_cut_anywhere_is_refused():
    text = hex_file(0xFFF0, [(0, bytes(range(40)))]).rstrip()
    for size in range(len(text)):
        Path("a.hex").write_text(text[:size])
        with pytest.raises(InputError, match=r"truncated|empty"):
            read_hex(Path("a.hex"), 1 << 20)


@properties
@given(segments, st.data())
def test_damaged_hex_is_refused_or_gives_the_same_data(pieces, data):
    text = hex_file(0x1000, pieces)
    Path("clean.hex").write_text(text)
    Path("a.hex").write_bytes(data.draw(damaged(text.encode())))
    with contextlib.suppress(InputError):
        assert read_hex(Path("a.hex"), 1 << 20)[1] == content(Path("clean.hex"))


@pytest.fixture
def image(key):
    Path("tiny.bin").write_bytes(b"code")
    sign = ["sign", "-k", key, "--tune", 2, *IMAGE, "-H", 32, "--pad-header", "-s", 1]
    ok(*sign, "tiny.bin", "out.bin")
    return Path("out.bin").read_bytes()


def test_an_image_cut_anywhere_is_refused(image):
    parsed = layout.parse_signed(image + b"\xff" * 9)
    assert (parsed.data, parsed.version, list(parsed.tlvs)) == (image, "1.2.3+4", dissect(image)[1])
    for size in range(len(image)):
        with pytest.raises(InputError):
            layout.parse_signed(image[:size])


@properties
@given(st.data())
def test_a_damaged_image_never_verifies_or_crashes_a_command(image, data):
    changed = data.draw(damaged(image))
    Path("bad.bin").write_bytes(changed)
    with contextlib.suppress(InputError):
        assert changed.startswith(layout.parse_signed(changed).data)
    assert (run("verify", "-k", "a.key", "bad.bin").code == 0) == changed.startswith(image)
    for command in (["verify"], ["dumpinfo"], ["inspect"], ["inspect", "-k", "a.key"]):
        assert run(*command, "bad.bin").code in (0, 1, 3)


def test_a_sequence_longer_than_any_key_is_not_read_to_its_end():
    assert asn1.elements(b"\x30\x04" + b"\x05\x00" * 2) == [b"\x05\x00"] * 2
    assert asn1.elements(b"\x30\x83\x0f\0\0" + b"\x05\x00" * 0x78000) is None
