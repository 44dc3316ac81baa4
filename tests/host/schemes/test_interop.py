"""Both directions against independent implementations. None of this needs the vectors."""

import pyhsslms
import pytest
import slhdsa

from hbs_sign.schemes import PublicKey, generate, parse_type, standard_types, verifier
from hbs_sign.support.message import Message
from tests.support import oracles
from tools.rigs.peers import pyhsslms_codes
from tools.rigs.signers import (
    DIGEST,
    new_signer,
    one_leaf_signer,
    secret_for,
    sign,
    signed_bytes,
)

COUNTER = (1234).to_bytes(8, "big")


def types_of(family):
    return [key_type for key_type in standard_types().values() if key_type.family == family]


def we_accept(public, signature, counter=None):
    verifier.verify(public, Message(DIGEST), signature, counter)


@pytest.mark.parametrize("key_type", types_of("lms"), ids=str)
@pytest.mark.parametrize("bits", [0, 6])
def test_pyhsslms_accepts_the_last_leaf_of_every_lms_set(key_type, bits):
    signer = one_leaf_signer(key_type, key_type.capacity - 1)
    signature = sign(signer, key_type.capacity - 1, bits=bits)
    assert oracles.pyhsslms_accepts(signer.public, signed_bytes(signature), signature.data)
    assert not oracles.pyhsslms_accepts(signer.public, DIGEST + COUNTER, signature.data)


@pytest.mark.parametrize("name", ["sha256-h5-w4", "sha256-192-h5-w8", "shake256-h5-w1"])
def test_pyhsslms_derives_the_same_key_and_we_accept_its_signatures(name):
    key_type = parse_type(f"lms-{name}")
    secret, n = secret_for(key_type), key_type.n
    theirs = pyhsslms.LmsPrivateKey(*pyhsslms_codes(key_type), secret[:n], secret[n:], 30)
    public = generate(key_type, secret)
    assert public.raw == theirs.publicKey().serialize()
    we_accept(public, theirs.sign(DIGEST))
    we_accept(public, theirs.sign(DIGEST + COUNTER), COUNTER)


@pytest.mark.parametrize(
    "name",
    [
        "hss-sha256-h5-w4",
        "hss-sha256-h10-w4+h5-w8",
        "hss-sha256-192-h5-w2+h5-w1+h5-w4",
        "hss-shake256-h5-w4+h5-w2",
        "hss-shake256-192-h5-w4+h5-w4",
        "hss-sha256-" + "+".join(["h5-w4"] * 8),
    ],
)
def test_pyhsslms_accepts_hss_across_subtree_boundaries(name):
    signer = new_signer(name)
    capacity = signer.public.type.capacity
    for leaf in sorted({0, 31, 32, 1023, 1024, capacity - 1}):
        if leaf < capacity:
            signature = sign(signer, leaf, bits=8 * (leaf % 2))
            assert oracles.pyhsslms_accepts(signer.public, signed_bytes(signature), signature.data)
            assert signer.public.leaf(signature.data) == leaf


def test_we_accept_pyhsslms_across_a_subtree_boundary():
    key_type = parse_type("hss-sha256-h5-w2+h5-w2")
    theirs = pyhsslms.HssPrivateKey(2, *pyhsslms_codes(key_type))
    public = PublicKey(key_type, theirs.publicKey().serialize())
    for leaf in range(34):
        signature = theirs.sign(DIGEST + COUNTER)
        we_accept(public, signature, COUNTER)
        assert public.leaf(signature) == leaf


@oracles.needs_botan
def test_botan_accepts_a_whole_xmss_key(tmp_path):
    signer = new_signer("xmss-sha2-10-256")
    for leaf, bits in [(0, 0), (1, 12), (511, 0), (512, 12), (1023, 0)]:
        signature = sign(signer, leaf, bits=bits)
        assert oracles.botan_accepts(
            tmp_path, signer.public, signed_bytes(signature), signature.data
        )
    assert not oracles.botan_accepts(tmp_path, signer.public, DIGEST + COUNTER, signature.data)


# Botan 2 has the twelve sets of RFC 8391.
@oracles.needs_botan
@pytest.mark.parametrize("key_type", types_of("xmss")[:12], ids=str)
def test_botan_accepts_xmss_at_high_indexes(key_type, tmp_path):
    for leaf, bits in [(key_type.capacity - 1, 0), (key_type.capacity * 2 // 3, 6)]:
        signer = one_leaf_signer(key_type, leaf)
        signature = sign(signer, leaf, bits=bits)
        assert oracles.botan_accepts(
            tmp_path, signer.public, signed_bytes(signature), signature.data
        )


@oracles.needs_botan
def test_we_accept_botan(tmp_path):
    theirs = oracles.BotanKey(tmp_path, parse_type("xmss-sha2-10-256"))
    we_accept(theirs.public, theirs.sign(0, DIGEST))
    signature = theirs.sign(1022, DIGEST + COUNTER)
    we_accept(theirs.public, signature, COUNTER)
    assert theirs.public.leaf(signature) == 1022


# None of the three has XMSS^MT or the XMSS sets of SP 800-208; cli/test_other_verifiers.py gives
# some to Bouncy Castle. The bootloader's verifier shares no code with the signer.
@pytest.mark.parametrize("key_type", types_of("xmss")[12:] + types_of("xmssmt"), ids=str)
def test_the_bootloader_accepts_the_other_xmss_sets(key_type):
    leaf = key_type.capacity * 2 // 3
    signer = one_leaf_signer(key_type, leaf)
    signature = sign(signer, leaf, bits=4)
    we_accept(signer.public, signature.data, signature.counter)


@pytest.mark.parametrize("name", ["xmssmt-sha2-20-4-256", "xmssmt-sha2-60-12-192"])
def test_the_bootloader_accepts_xmssmt_across_subtree_boundaries(name):
    signer = new_signer(name)
    for leaf in [31, 32, 1023, 1024, signer.public.type.capacity - 1]:
        signature = sign(signer, leaf, bits=8 * (leaf % 2))
        we_accept(signer.public, signature.data, signature.counter)


@pytest.mark.parametrize("key_type", types_of("slh-dsa"), ids=str)
def test_slh_dsa_accepts_every_set(key_type):
    signer = new_signer(key_type.name)
    signature = sign(signer, None, bits=8)
    assert (signature.counter, signature.leaf, signature.steps) == (None, None, None)
    theirs = slhdsa.PublicKey.from_digest(signer.public.raw, oracles.slh_dsa_parameters(key_type))
    assert theirs.verify_pure(DIGEST, signature.data)
    we_accept(signer.public, signature.data)


@pytest.mark.parametrize("name", ["slh-dsa-sha2-128f", "slh-dsa-sha2-192f", "slh-dsa-shake-128f"])
def test_slh_dsa_signs_alike_and_we_accept_its_hedged_signatures(name):
    signer = new_signer(name)
    parameters = oracles.slh_dsa_parameters(signer.public.type)
    theirs = slhdsa.SecretKey.from_digest(signer._secret + signer.public.root, parameters)
    assert theirs.sign_pure(DIGEST) == sign(signer, None).data
    we_accept(signer.public, theirs.sign_pure(DIGEST, randomize=True))
