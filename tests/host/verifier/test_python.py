"""hbs_sign.schemes.verifier and hbs_sign.keys.keytable."""

import hashlib
import io
import re

import pytest

from hbs_sign.errors import InputError, KeyFileError, VerificationError
from hbs_sign.keys import keytable
from hbs_sign.schemes import verifier
from hbs_sign.support.message import CHUNK_SIZE, Message
from tests.support.verify_cases import SCHEMES, RawKey
from tools.rigs.library import LIBRARY
from tools.rigs.signing import image_entries, sign, signed_image, tlv_area

LMS, HSS = "lms-sha256-h5-w2", "hss-sha256-h5-w2+h5-w2"


def test_results_are_the_headers_and_lie_far_apart():
    headers = "".join(path.read_text() for path in LIBRARY.glob("include/hbs/*.h"))
    found = re.findall(r"#define HBS_(?:ERROR_)?(\w+) +0x(\w{8})U", headers)
    values = {name: int(value, 16) for name, value in found}
    results = re.findall(r"#define HBS_(?:ERROR_|(?=OK ))(\w+)", headers)
    assert dict(verifier.Result.__members__) == {name: values[name] for name in results}
    assert len(set(values.values())) == len(found)
    for error in {0, 0xFFFFFFFF, *values.values()} - {verifier.Result.OK}:
        assert (error ^ verifier.Result.OK).bit_count() >= 12


@pytest.mark.parametrize("size", [0, 1, CHUNK_SIZE, 2 * CHUNK_SIZE + 5])
def test_a_file_is_streamed(tmp_path, size):
    data = hashlib.shake_128().digest(size)
    key, signature = sign(LMS, data, bits=2)
    path = tmp_path / "message"
    path.write_bytes(data)
    verifier.verify(key, Message(path), signature.data, signature.counter)
    path.write_bytes(data + b"\0")
    with pytest.raises(VerificationError, match="signature is not valid"):
        verifier.verify(key, Message(path), signature.data, signature.counter)


def unsteady(read):
    """A message of 100 zeros whose stream reads with `read`."""
    stream = type("Stream", (io.BytesIO,), {"read": read})
    return type("Unsteady", (Message,), {"open": lambda self: stream(bytes(100))})(b"")


def shrink(stream, size):
    stream.truncate(50)
    return io.BytesIO.read(stream, size)


def grow(stream, size):
    data = io.BytesIO.read(stream, size)
    stream.write(b"more")
    return data


def fail(stream, size):
    raise OSError(5, "Input/output error")


@pytest.mark.parametrize(
    ("read", "cause"), [(shrink, "changed"), (grow, "changed"), (fail, "Input/output")]
)
def test_a_message_that_cannot_be_read_whole_is_an_input_error(read, cause):
    key, signature = sign(LMS, bytes(100))
    with pytest.raises(InputError, match=cause):
        verifier.verify(key, unsteady(read), signature.data)


@pytest.mark.parametrize("counter", [b"", bytes(7), bytes(9)])
def test_a_counter_has_eight_bytes(counter):
    key, signature = sign(LMS, b"m" + counter)
    with pytest.raises(VerificationError):
        verifier.verify(key, Message(b"m"), signature.data, counter)


def test_a_key_that_c_could_overrun_is_refused():
    key, signature = sign(HSS, b"m")
    for wrong in (
        RawKey(key.scheme, key.raw, key.parameters[:1]),
        RawKey(key.scheme, key.raw, b""),
        RawKey(key.scheme + 0x10000, key.raw),
        RawKey(key.scheme, key.raw + bytes(0x10000)),
        RawKey(SCHEMES["slh-dsa"], bytes(32), b""),
    ):
        with pytest.raises(VerificationError, match="key is malformed"):
            verifier.verify(wrong, Message(b"m"), signature.data)


def test_a_refused_image_names_the_cause():
    key, image = signed_image(LMS, b"firmware")
    verifier.verify_image([key], image)
    for keys, data, cause in [
        ([], image, "not signed with a trusted key"),
        ([key], image[:-1], "malformed"),
        ([key], image.replace(b"firmware", b"malware!"), "does not match its hash"),
        ([key], image[:-4] + bytes(4), "signature is not valid"),
    ]:
        with pytest.raises(VerificationError, match=cause):
            verifier.verify_image(keys, data)


def test_check_image_takes_only_a_sha256_digest():
    digest = bytes(32)
    key, signature = sign(LMS, digest)
    area = tlv_area(image_entries(digest, key, signature))
    verifier.check_image([key], digest, area)
    for wrong in (b"", digest[:31], digest + b"\0"):
        with pytest.raises(VerificationError, match="does not match"):
            verifier.check_image([key], wrong, area)


@pytest.mark.parametrize("render", [keytable.render_config, keytable.render_table])
@pytest.mark.parametrize(
    "keys",
    [
        [],
        [RawKey(0x22, bytes(56))],
        [RawKey(SCHEMES["lms"], bytes(56))],
        [RawKey(SCHEMES["xmss"], b"\0\0\0\x16" + bytes(64))],
        [RawKey(SCHEMES["slh-dsa"], bytes(32))],
    ],
)
def test_no_table_is_made_that_could_not_boot(render, keys):
    with pytest.raises(KeyFileError):
        render(keys)
