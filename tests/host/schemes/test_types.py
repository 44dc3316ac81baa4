"""Names of key types, and reading public keys and signatures."""

import contextlib
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hbs_sign.errors import KeyFileError, UsageError, VerificationError
from hbs_sign.schemes import PublicKey, parse_type, standard_types, types_of_signature
from hbs_sign.support.message import Message
from tests.support import vectors
from tests.support.properties import seeded
from tools.rigs.signers import DIGEST, new_signer, sign

HSS = "hss-sha256-192-h5-w4+h5-w2+h5-w8"


def test_every_standard_set_is_there_and_reads_back():
    types = standard_types().values()
    assert Counter(one.family for one in types) == {
        "lms": 80,
        "xmss": 21,
        "xmssmt": 56,
        "slh-dsa": 12,
    }
    assert all(parse_type(one.name) == one for one in types)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("LMS_SHA256_M32_H10/LMOTS_SHA256_N32_W4", "lms-sha256-h10-w4"),
        (" LMS_SHAKE_M24_H5,LMOTS_SHAKE_N24_W8\r\n", "lms-shake256-192-h5-w8"),
        (
            "LMS_SHA256_M32_H10/LMOTS_SHA256_N32_W4,LMS_SHA256_M32_H5/LMOTS_SHA256_N32_W8",
            "hss-sha256-h10-w4+h5-w8",
        ),
        ("XMSS-SHA2_10_256", "xmss-sha2-10-256"),
        ("XMSSMT-SHAKE256_60/12_192", "xmssmt-shake256-60-12-192"),
        ("SLH-DSA-SHA2-128s", "slh-dsa-sha2-128s"),
    ],
)
def test_the_standards_spellings(spelling, name):
    assert parse_type(spelling).name == name


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("", "lms-sha256-h15-w4"),
        ("lms-sha256-h12-w4", "h{5,10,15,20,25}"),
        ("LMS_SHA256_M32_H10", "w{1,2,4,8}"),
        ("LMS_SHA256_M32_H10/LMOTS_SHA256_N24_W4", "lms-"),
        ("hss-sha256-h5-w4+", "h10-w4+h5-w8"),
        ("hss-sha256-h5-w4+192-h5-w4", "h10-w4+h5-w8"),
        ("hss-sha256-" + "+".join(["h5-w4"] * 9), "at most 8 levels"),
        ("xmss-shake-10-192", "xmss-shake256"),
        ("xmssmt-sha2-20-3-256", "20-2,20-4"),
        ("slh-dsa-sha2-128", "{s,f}"),
    ],
)
def test_an_unknown_type_gets_a_hint(text, hint):
    with pytest.raises(UsageError) as refusal:
        parse_type(text)
    assert hint in str(refusal.value)


@pytest.mark.parametrize(
    "record", vectors.cases(*(f"{scheme}-sign" for scheme in ("lms", "hss", "xmss", "xmssmt")))
)
def test_published_keys_and_signatures_are_read(record):
    signature = bytes.fromhex(record["signature"])
    public = PublicKey.from_raw(bytes.fromhex(record["public_key"]), record["scheme"])
    assert public.leaf(signature) == record["index"]
    assert public.completed(signature).type in types_of_signature(public.scheme, signature)


def test_a_raw_key_names_its_type_where_it_can():
    lms, xmss, slh = map(
        new_signer, ["lms-sha256-192-h5-w1", "xmssmt-sha2-20-4-256", "slh-dsa-sha2-128f"]
    )
    assert PublicKey.from_raw(lms.public.raw) == lms.public
    assert PublicKey.from_raw(xmss.public.raw, "XMSS^MT") == xmss.public
    assert PublicKey.from_raw(slh.public.raw, "SLH-DSA-SHA2-128f").parameters == bytes([21])
    for raw, scheme in [(xmss.public.raw, None), (slh.public.raw, "slh-dsa")]:
        with pytest.raises(KeyFileError, match="`scheme`"):
            PublicKey.from_raw(raw, scheme)
    for raw, scheme in [
        (b"", None),
        (lms.public.raw, "xmss"),
        (lms.public.raw, "lms-sha256-h5-w1"),
    ]:
        with pytest.raises(KeyFileError, match="are not a"):
            PublicKey.from_raw(raw, scheme)


def test_a_bare_hss_key_takes_its_lower_levels_from_a_signature():
    signer = new_signer(HSS)
    signature = sign(signer, 5000, bits=4)
    bare = PublicKey.from_raw(signer.public.raw)
    assert parse_type("hss-sha256-192-h5-w4+?+?") == bare.type
    assert (bare.parameters, signer.public.parameters) == (None, bytes([10, 6, 10, 8]))
    with pytest.raises(KeyFileError, match="lower levels"):
        _ = bare.type.signature_size
    assert bare.completed(signature.data) == signer.public
    assert bare.leaf(signature.data) == 5000
    assert bare.steps(Message(DIGEST), signature.data, signature.counter) == signature.steps
    assert types_of_signature(bare.scheme, signature.data) == [signer.public.type]


@pytest.fixture(scope="module", params=[HSS, "lms-sha256-h5-w4", "xmssmt-sha2-20-4-256"])
def signed(request):
    signer = new_signer(request.param)
    return PublicKey.from_raw(signer.public.raw, signer.public.type.family), sign(signer, 21).data


def test_a_signature_of_the_wrong_size_or_leaf_is_refused(signed):
    public, data = signed
    index_at = 4 if public.type.family == "hss" else 0
    beyond = data[:index_at] + b"\xff" + data[index_at + 1 :]
    for malformed in (b"", data[:-1], data + b"\0", data[:700], beyond):
        with pytest.raises(VerificationError):
            public.leaf(malformed)


@seeded(100)
@given(at=st.integers(0, 3000), cut=st.integers(0, 4), insert=st.binary(max_size=4))
def test_any_damaged_signature_is_read_or_refused_cleanly(signed, at, cut, insert):
    public, data = signed
    damaged = data[:at] + insert + data[at + cut :]
    for key_type in types_of_signature(public.scheme, damaged):
        assert key_type.signature_size == len(damaged)
    with contextlib.suppress(VerificationError):
        assert public.steps(Message(DIGEST), damaged) >= 0
        assert public.leaf(damaged) < public.completed(damaged).type.capacity
