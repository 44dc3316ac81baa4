"""The verifiers behind the repeat of "LMS vs XMSS" are real ones."""

import hashlib
import struct

import pytest

from hbs_sign.schemes import parse_type
from tools.m4.machine import Machine
from tools.papers.variants import LEAF, Design, Function, elf, emulated_hash, sample
from tools.rigs.signers import DIGEST, one_leaf_signer, sign


@pytest.fixture(scope="module")
def machine():
    return Machine(elf())


def test_keccak_800_matches_the_keccak_teams_intermediate_values(machine):
    state = bytearray(100)
    machine.call("keccak_800", state, 22)
    assert struct.unpack_from("<3I", state) == (0xE531D45D, 0xF404C6FB, 0x23A0BF99)


def test_gimli_hash_matches_the_reference_code(machine):
    hash = emulated_hash(machine, Design.LMS_W16, Function.GIMLI)
    digest = hash(b"There's plenty for the both of us, may the best Dwarf win.")
    assert digest.hex() == "4afb3ff784c7ad6943d49cf5da79facfa7c4434e1ce44f5dd4b28f91a84d22c8"


@pytest.mark.parametrize(
    ("name", "design", "function"),
    [
        ("xmss-sha2-10-256", Design.XMSS_ROBUST, Function.SHA256),
        ("xmss-shake256-10-256", Design.XMSS_ROBUST, Function.SHAKE256),
        ("lms-sha256-h10-w4", Design.LMS_W16, Function.SHA256),
        ("lms-shake256-h10-w8", Design.LMS_W256, Function.SHAKE256),
    ],
)
def test_the_standard_designs_accept_standard_signatures(machine, name, design, function):
    signer = one_leaf_signer(parse_type(name), LEAF)
    key, signature = signer.public.raw[4:], sign(signer, LEAF).data
    if name.startswith("lms"):  # put the root first, and drop the type codes
        key = key[20:] + key[4:20]
        signature = signature[:4] + signature[8:-324] + signature[-320:]
    assert machine.call("variant_verify", design, function, key, DIGEST, signature)


@pytest.mark.parametrize(
    ("design", "function"),
    [
        *((design, Function.SHA256) for design in Design),
        (Design.XMSS_SIMPLE_PRE, Function.KECCAK_12),
        (Design.LMS_W16, Function.GIMLI),
    ],
    ids=lambda value: value.name,
)
def test_a_sample_verifies_and_a_changed_one_does_not(machine, design, function):
    def sha256(data):
        return hashlib.sha256(data).digest()

    hash = sha256 if function is Function.SHA256 else emulated_hash(machine, design, function)
    key, message, signature = sample(design, hash)
    changed = signature[:99] + bytes([signature[99] ^ 1]) + signature[100:]
    assert machine.call("variant_verify", design, function, key, message, signature)
    assert not machine.call("variant_verify", design, function, key, DIGEST, signature)
    assert not machine.call("variant_verify", design, function, key, message, changed)
