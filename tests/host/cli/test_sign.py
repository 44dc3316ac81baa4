"""Signing and verifying images with a hash-based key."""

import hashlib
from pathlib import Path

import pyhsslms
import pytest

from hbs_sign.errors import VerificationError
from hbs_sign.schemes import standard_types, verifier
from tests.support.firmware import (
    BASE_ADDRESS,
    IMAGE,
    assemble,
    content,
    dissect,
    firmware,
    hex_text,
)
from tests.support.tool import fails, leaves_used, ok

SIGN = ["sign", "-k", "a.key", "--tune", "8", *IMAGE]


def tlvs_of(name):
    return dissect(content(Path(name)))[1]


@pytest.mark.parametrize(
    ("key_type", "tlv"),
    [
        ("lms-sha256-h5-w4", 0x26),
        ("lms-shake256-192-h5-w2", 0x26),
        ("hss-sha256-h5-w4+h5-w2", 0x48A1),
        ("xmss-sha2-10-192", 0x48A2),
        ("xmssmt-sha2-20-4-256", 0x48A3),
        ("slh-dsa-sha2-128f", 0x48A4),
    ],
)
@pytest.mark.parametrize("bits", [0, 6])
def test_each_scheme_makes_the_documented_tlvs(key_type, tlv, bits):
    ok("keygen", "-t", key_type, "-k", "k")
    ok("sign", "-k", "k", "--tune", bits, *IMAGE, "app.bin", "out.bin")
    hashed, tlvs, rest = dissect(Path("out.bin").read_bytes())
    counter = [0x48A0] if bits and tlv != 0x48A4 else []
    assert [kind for kind, _ in tlvs] == [0x10, 0x01, *counter, tlv]
    assert tlvs[0][1] == hashlib.sha256(hashed).digest()
    assert tlvs[1][1] == hashlib.sha256(ok("getpub", "-k", "k", "-e", "raw").raw).digest()
    assert rest == b""
    for encoding in ("pem", "der", "lang-c"):
        ok("getpub", "-k", "k", "-e", encoding, "-o", "public")
        assert ok("verify", "-k", "public", "out.bin", "--json").json["key_type"] == key_type


@pytest.mark.parametrize("bits", [0, 10])
def test_pyhsslms_accepts_the_signature_over_hash_and_counter(key, bits):
    ok("sign", "-k", key, "--tune", bits, *IMAGE, "app.bin", "out.bin")
    tlvs = dict(tlvs_of("out.bin"))
    public = pyhsslms.LmsPublicKey.deserialize(ok("getpub", "-k", key, "-e", "raw").raw)
    assert public.verify(tlvs[0x10] + tlvs.get(0x48A0, b""), tlvs[0x26])


def test_report_gives_leaf_signatures_left_and_steps_saved(key):
    first = ok(*SIGN, "app.bin", "out.bin")
    facts = ok(*SIGN, "--json", "app.bin", "out.bin").json
    assert "Leaf 0, 31 signatures left" in first.out
    assert f"steps: {facts['steps']}, {facts['untuned_steps'] - facts['steps']} saved" in first.out
    assert first.err == ""
    assert (facts["leaf"], facts["remaining"], facts["reused"]) == (0, 31, True)
    assert facts["digest"] == tlvs_of("out.bin")[0][1].hex()


def test_images_are_tuned_with_24_bits_by_default(key):
    default = ok("sign", "-k", key, *IMAGE, "--json", "app.bin", "out.bin").json
    same = ok("sign", "-k", key, "--tune", 24, *IMAGE, "--json", "app.bin", "out.bin").json
    assert int(default["counter"], 16) < 1 << 24
    assert " tune=24 " in ok("log", "-k", key).out
    assert same["reused"]


def test_more_tuning_takes_a_new_leaf_and_less_does_not(key):
    leaves = [
        ok(*SIGN, "--tune", bits, "--json", "app.bin", "out.bin").json["leaf"]
        for bits in (4, 4, 0, 6)
    ]
    assert leaves == [0, 0, 0, 1]


def test_target_and_time_budget(key, refused):
    sign = ["sign", "-k", key, *IMAGE, "--json", "app.bin", "out.bin"]
    assert ok(*sign, "--tune-steps", 405).json["steps"] <= 405
    assert ok(*sign, "-v", "2", "--tune-time", 0.05).json["counter"] is not None
    refused(2, "out of reach", *sign[:-3], "--tune-steps", 20, "app.bin", "new.bin")
    refused(2, "positive", *sign[:-3], "--tune-time", "nan", "app.bin", "new.bin")


def test_all_artefacts_of_a_zephyr_build_share_one_leaf(key):
    code, gap, data = firmware(1000), 77, firmware(500, seed=1)[-500:]
    Path("app.bin").write_bytes(code + b"\xff" * gap + data)
    Path("app.hex").write_text(
        hex_text((BASE_ADDRESS, code), (BASE_ADDRESS + len(code) + gap, data))
    )
    outputs = []
    for suffix in ("bin", "hex"):
        for name, extra in (("signed", []), ("confirmed", ["--pad", "--confirm"])):
            outputs.append(f"{name}.{suffix}")
            ok(*SIGN, *extra, f"app.{suffix}", outputs[-1])
            ok("verify", "-k", key, outputs[-1])
    assert leaves_used(key) == 1
    assert all(tlvs_of(output) == tlvs_of(outputs[0]) for output in outputs)


@pytest.mark.parametrize(("bits", "tlv_size"), [(0, 2428), (4, 2440)])
@pytest.mark.parametrize(("mode", "trailer"), [([], 3120), (["--overwrite-only"], 32)])
def test_the_slot_is_filled_to_the_byte_and_no_further(refused, bits, tlv_size, mode, trailer):
    needed = len(firmware()) + tlv_size + trailer
    sign = [*SIGN, "--tune", bits, *mode, "--pad", "app.bin", "out.bin"]
    refused(3, "do not fit the slot", *sign, "-S", needed - 1)
    refused(3, "--max-size", *sign, "--max-size", needed - trailer - 1)
    ok(*sign, "-S", needed, "--max-size", needed - trailer)
    assert Path("out.bin").stat().st_size == needed


def test_a_type_that_cannot_fit_a_tlv_is_refused_at_keygen(refused):
    too_large = [name for name, kind in standard_types().items() if kind.signature_size > 65_000]
    assert too_large
    for name in [*too_large, "hss-sha256-" + "+".join(["h5-w1"] * 8)]:
        refused(2, "cannot fit", "keygen", "-t", name, "-k", "big.key")


def test_the_last_leaf_signs_and_then_the_key_is_exhausted(key, refused):
    for build in range(32):
        outcome = ok(*SIGN, "--tune", 0, "-v", f"1.0.0+{build}", "app.bin", "out.bin")
    assert "Leaf 31, 0 signatures left" in outcome.out
    assert outcome.err.startswith("Warning: ")
    ok("verify", "-k", key, "out.bin")
    refused(8, "exhausted", *SIGN, "app.bin", "next.bin")
    ok("getpub", "-k", key)


def test_an_image_that_the_bootloader_refuses_is_not_written(key, monkeypatch):
    def refuse(*_):
        raise VerificationError("refused")

    monkeypatch.setattr(verifier, "verify_image", refuse)
    fails(1, "refused", *SIGN, "app.bin", "out.bin")
    assert not Path("out.bin").exists()


def flipped(value):
    return value[:-1] + bytes([value[-1] ^ 1])


def changed(kind):
    return lambda hashed, tlvs: (hashed, [(k, flipped(v) if k == kind else v) for k, v in tlvs])


def without(kind):
    return lambda hashed, tlvs: (hashed, [tlv for tlv in tlvs if tlv[0] != kind])


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (lambda hashed, tlvs: (flipped(hashed), tlvs), "invalid hash"),
        (changed(0x01), "another key"),
        (changed(0x48A0), "not valid"),
        (changed(0x26), "not valid"),
        (without(0x48A0), "not valid"),
        (without(0x26), "no hash-based signature"),
        (lambda hashed, tlvs: (hashed, [*tlvs, (0xA0, b"x")]), "not valid"),
        (lambda hashed, tlvs: (hashed, [*tlvs, tlvs[-1]]), "malformed"),
    ],
)
def test_verify_refuses_a_changed_image(key, tamper, cause):
    ok(*SIGN, "app.bin", "out.bin")
    Path("bad.bin").write_bytes(assemble(*tamper(*dissect(content(Path("out.bin")))[:2])))
    fails(1, cause, "verify", "-k", key, "bad.bin")


def test_verify_takes_any_of_several_keys_and_warns_when_given_none(key):
    ok("keygen", "-t", "lms-sha256-192-h5-w4", "-k", "spare.key")
    ok(*SIGN, "app.bin", "out.bin")
    fails(1, "another key", "verify", "-k", "spare.key", "out.bin")
    ok("verify", "-k", "spare.key", "-k", key, "out.bin")
    assert "was not checked" in ok("verify", "out.bin").err
    refusal = "one hash-based signature"
    fails(2, refusal, *SIGN, "-k", "spare.key", "app.bin", "two.bin")
