"""`verify` calls nothing valid that it did not check, and ignores no key."""

from itertools import permutations
from pathlib import Path

import pytest

import hbs_sign
from tests.support.firmware import IMAGE, assemble, dissect
from tests.support.tool import fails, ok, run

SIGN = ["sign", "--tune", 0, *IMAGE]


def keys(*paths):
    return [word for path in paths for word in ("-k", path)]


@pytest.fixture
def signer(key, classical):
    ok(*SIGN, *keys(key, classical["ecdsa-p256"]), "app.bin", "hybrid.bin")
    return classical["ecdsa-p256"]


def test_one_key_of_a_hybrid_image_is_no_verdict(key, signer):
    for given, missing in ((key, "classical"), (signer, "hash-based")):
        verify = ["verify", "-k", given, "hybrid.bin"]
        assert fails(1, f"its {missing} signature was not checked", *verify).out == ""
        with pytest.raises(hbs_sign.VerificationError, match="`keys`"):
            hbs_sign.verify([given], "hybrid.bin")
        assert "validated" not in ok(*verify, "--partial").out
        report = ok(*verify, "--partial", "--json").json
        assert (report["valid"], report["unchecked"]) == (None, [missing])
    report = ok("verify", *keys(key, signer), "--json", "hybrid.bin").json
    assert (report["valid"], report["unchecked"]) == (True, [])
    assert hbs_sign.verify_image(key, "hybrid.bin").classical == "ecdsa"


def test_no_key_checks_the_hash_and_says_so(signer):
    outcome = ok("verify", "hybrid.bin")
    assert outcome.out.startswith("Image matches its hash, but no signature was checked\n")
    assert outcome.err.count("was not checked") == 2
    ok("sign", "-k", signer, *IMAGE, "app.bin", "classical.bin")
    assert "classical signature was not checked" in ok("verify", "classical.bin").err


def test_the_order_of_the_keys_changes_nothing(key, signer, classical):
    ok("keygen", "-t", "ecdsa-p256", "-k", "stranger.pem")
    ok("keygen", "-t", "lms-sha256-h5-w1", "-k", "spare.key")
    for order in permutations([key, signer, "stranger.pem", "spare.key"]):
        outcome = ok("verify", *keys(*order), "--json", "hybrid.bin")
        assert outcome.json["signed_by"] == [str(key), str(signer)]
        assert outcome.err == "".join(
            f"Warning: {name} did not sign this image\n" for name in ("spare.key", "stranger.pem")
        )
    for others, code in (
        (["stranger.pem", classical["ed25519"]], 1),
        ([signer, classical["x25519"]], 5),
    ):
        outcomes = [
            run("verify", *keys(*each), "hybrid.bin") for each in permutations([key, *others])
        ]
        assert {(outcome.code, outcome.err) for outcome in outcomes} == {(code, outcomes[0].err)}


@pytest.mark.parametrize("place", [1, 2], ids=["key hash", "signature"])
def test_a_change_to_the_classical_half_is_found(key, signer, place):
    hashed, tlvs, _ = dissect(Path("hybrid.bin").read_bytes())
    kind, value = tlvs[place]
    tlvs[place] = kind, value[:-1] + bytes([value[-1] ^ 1])
    Path("bad.bin").write_bytes(assemble(hashed, tlvs))
    fails(1, f"not valid for {signer}", "verify", *keys(key, signer), "bad.bin")


@pytest.mark.parametrize("flag", [0x04, 0x08])
def test_the_encrypted_flag_hides_no_change(key, signer, flag):
    image = bytearray(Path("hybrid.bin").read_bytes())
    image[16] |= flag
    image[0x300] ^= 1
    Path("bad.bin").write_bytes(image)
    for given in ([], [key], [signer], [key, signer]):
        assert run("verify", *keys(*given), "--partial", "bad.bin").code == 1
    with pytest.raises(hbs_sign.VerificationError):
        hbs_sign.verify_image(key, "bad.bin")
    assert ok("inspect", "-k", key, "--json", "bad.bin").json["valid"] is False


def test_a_key_that_a_command_does_not_use_is_named(key, signer, classical):
    other = classical["ed25519"]
    ok("sign-file", "-k", key, "app.bin", "sig")
    for words in (
        [*SIGN, *keys(key, other, signer), "app.bin", "out.bin"],
        ["sign", *IMAGE, *keys(other, signer), "app.bin", "out.bin"],
        ["sign", *IMAGE, "--fix-sig-pubkey", other, "app.bin", "out.bin"],
        ["verify-file", *keys(other, key), "app.bin", "sig"],
        ["inspect", *keys(other, key), "hybrid.bin"],
        ["getpub", *keys(other, key)],
    ):
        assert f"Warning: {other} is not used" in ok(*words).err
