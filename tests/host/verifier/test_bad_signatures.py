"""Damaged signatures, malformed keys and failing storage, in every scheme."""

import random
from dataclasses import replace

import pytest

from hbs_sign.schemes.verifier import Result
from tests.support.verify_cases import SCHEMES, RawKey
from tools.rigs.signing import sign

MESSAGE = bytes(range(70))
LMS, HSS = "lms-sha256-h5-w2", "hss-sha256-192-h5-w2+h5-w1+h5-w4"
XMSS, XMSSMT, SLH_DSA = "xmss-sha2-10-256", "xmssmt-sha2-20-4-192", "slh-dsa-sha2-128f"
TYPES = [LMS, "lms-shake256-192-h5-w1", HSS, XMSS, XMSSMT, SLH_DSA]


def raw_key(key):
    return RawKey(key.scheme, key.raw, key.parameters)


def patched(data, offset, patch):
    return data[:offset] + patch + data[offset + len(patch) :]


def flipped(data, offset):
    return patched(data, offset, bytes([data[offset] ^ 1 << offset % 8]))


@pytest.fixture(params=TYPES)
def signed(request):
    key, signature = sign(request.param, MESSAGE)
    return key, signature.data


def test_each_byte_is_read_exactly_once(sanitized, signed):
    answer = sanitized.verify(signed[0], MESSAGE, signed[1])
    assert (answer.result, answer.unread) == (Result.OK, 0)


def test_a_changed_signature_is_refused(sanitized, signed):
    key, signature = signed
    anywhere = random.Random(1).sample(range(len(signature)), 16)
    for offset in [*range(16), *anywhere, len(signature) - 1]:
        assert sanitized.verify(key, MESSAGE, flipped(signature, offset)).result == Result.SIGNATURE


def test_a_changed_message_is_refused(sanitized, signed):
    key, signature = signed
    for message in (b"", MESSAGE[:-1], MESSAGE + b"\0", flipped(MESSAGE, 0), flipped(MESSAGE, 69)):
        assert sanitized.verify(key, message, signature).result == Result.SIGNATURE


def test_every_byte_of_the_root_counts(sanitized):
    key, signature = sign(LMS, MESSAGE)
    for offset in range(24, len(key.raw)):
        wrong = RawKey(key.scheme, flipped(key.raw, offset))
        assert sanitized.verify(wrong, MESSAGE, signature.data).result == Result.SIGNATURE


def test_a_signature_of_the_wrong_length_is_refused(sanitized, signed):
    key, signature = signed
    short = [signature[:size] for size in (*range(13), 40, len(signature) // 2, -key.type.n, -1)]
    for data in [*short, signature + b"\0", signature + bytes(key.type.n), signature * 2]:
        assert sanitized.verify(key, MESSAGE, data).result == Result.SIGNATURE


def test_a_failed_read_is_reported(sanitized, signed):
    key, signature = signed
    reads = sanitized.verify(key, MESSAGE, signature).reads
    for failing in {*range(1, 12), *range(1, reads, reads // 8), reads - 1, reads}:
        assert sanitized.verify(key, MESSAGE, signature, failing_read=failing).result == Result.READ


@pytest.mark.parametrize("name", [LMS, HSS, XMSS, XMSSMT])
def test_the_counter_is_the_end_of_the_message(sanitized, name):
    key, tuned = sign(name, MESSAGE, bits=6)
    assert sanitized.verify(key, MESSAGE, tuned.data, tuned.counter).result == Result.OK
    assert sanitized.verify(key, MESSAGE + tuned.counter, tuned.data).result == Result.OK
    for counter in (None, flipped(tuned.counter, 0), flipped(tuned.counter, 7)):
        assert sanitized.verify(key, MESSAGE, tuned.data, counter).result == Result.SIGNATURE


@pytest.mark.parametrize(("name", "size", "height"), [(LMS, 4, 5), (XMSS, 4, 10), (XMSSMT, 3, 20)])
def test_a_leaf_beyond_the_tree_is_refused_at_once(sanitized, name, size, height):
    key, signature = sign(name, MESSAGE)
    for leaf in (signature.leaf + (1 << height), 1 << height, (1 << 8 * size) - 1):
        data = patched(signature.data, 0, leaf.to_bytes(size, "big"))
        answer = sanitized.verify(key, MESSAGE, data)
        assert answer.result == Result.SIGNATURE
        assert answer.unread > len(data) - 40


def type_code_offsets(key):
    """Where an LMS or HSS signature holds a level count or a type code."""
    n = key.type.n
    offsets, start = ([0], 4) if key.type.family == "hss" else ([], 0)
    for number, level in enumerate(key.type.levels):
        if number:
            offsets += [start, start + 4]
            start += 24 + n
        lms_type = start + 8 + n * (1 + level.ots.chains)
        offsets += [start + 4, lms_type]
        start = lms_type + 4 + n * level.height
    return offsets


@pytest.mark.parametrize("name", [LMS, HSS])
@pytest.mark.parametrize("bare", [False, True])
def test_type_codes_in_a_signature_choose_nothing(sanitized, name, bare):
    key, signature = sign(name, MESSAGE)
    trusted = RawKey(key.scheme, key.raw) if bare else key
    for offset in type_code_offsets(key):
        original = int.from_bytes(signature.data[offset : offset + 4], "big")
        assert 0 < original < 25
        for code in (*range(26), original | 0x100, original | 1 << 31, 0xFFFFFFFF):
            data = patched(signature.data, offset, code.to_bytes(4, "big"))
            expected = Result.OK if code == original else Result.SIGNATURE
            assert sanitized.verify(trusted, MESSAGE, data).result == expected


def test_the_key_fixes_the_lower_hss_levels(sanitized):
    key, signature = sign(HSS, MESSAGE)
    for offset in range(len(key.parameters)):
        other = patched(key.parameters, offset, bytes([key.parameters[offset] + 1]))
        trusted = RawKey(key.scheme, key.raw, other)
        assert sanitized.verify(trusted, MESSAGE, signature.data).result == Result.SIGNATURE


def test_a_key_of_the_wrong_size_is_refused_unread(sanitized, signed):
    key, signature = signed
    for size in set(range(140)) - {len(key.raw)}:
        wrong = replace(raw_key(key), raw=key.raw.ljust(size, b"\0")[:size])
        answer = sanitized.verify(wrong, MESSAGE, signature)
        assert (answer.result, answer.reads) == (Result.KEY, 0)


def codes(*numbers):
    return b"".join(number.to_bytes(4, "big") for number in numbers)


@pytest.mark.parametrize(
    "key",
    [
        RawKey(0, codes(5, 3) + bytes(48)),
        RawKey(0x48A5, codes(5, 3) + bytes(48)),
        *(
            RawKey(SCHEMES["lms"], codes(*pair) + bytes(48))
            for pair in [
                (4, 3),
                (25, 17),
                (5, 0),
                (5, 17),
                (5, 7),
                (5, 11),
                (10, 3),
                (2**32 - 1, 3),
            ]
        ),
        *(RawKey(SCHEMES["hss"], codes(levels, 5, 3) + bytes(48)) for levels in (0, 9, 257)),
        *(RawKey(SCHEMES["xmss"], codes(code) + bytes(64)) for code in (0, 22, 257)),
        *(RawKey(SCHEMES["xmssmt"], codes(code) + bytes(64)) for code in (0, 57, 257)),
        *(RawKey(SCHEMES["slh-dsa"], bytes(32), arc) for arc in (None, b"\0", b"\x13", b"\x20")),
    ],
    ids=lambda key: f"{key.scheme:x}-{key.raw[:12].hex()}-{key.parameters}",
)
def test_an_unknown_type_of_key_is_refused_unread(sanitized, key):
    answer = sanitized.verify(key, MESSAGE, bytes(3000))
    assert (answer.result, answer.reads) == (Result.KEY, 0)
