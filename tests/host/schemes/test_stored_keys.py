"""A stored secret must give the same keys and signatures in every release.

If a lower tree were derived differently, the leaf above it would sign a second root. The vectors
check these derivations; the values here hold them in place where the vectors are absent.
"""

import hashlib

import pytest

from tools.rigs.signers import new_signer, sign


@pytest.mark.parametrize(
    ("name", "leaf", "fingerprint"),
    [
        ("lms-sha256-h5-w4", 21, "498abcd86cdce117af7830e3f23102ca"),
        ("hss-shake256-192-h5-w2+h5-w4+h5-w1", 20000, "ffd91357930450f183b391eb348f9855"),
        ("xmss-sha2-10-192", 700, "f92b3440b1ac20b13d947ab39697e0b2"),
        ("xmssmt-sha2-20-4-256", 700000, "70d3e14ebee28178936c4e15726cf852"),
        ("slh-dsa-shake-128f", None, "e4e9340317d24e1cd9739f9e6d90593d"),
    ],
)
def test_derivation_never_changes(name, leaf, fingerprint):
    signer = new_signer(name)
    signature = sign(signer, leaf, bits=8)
    assert hashlib.sha256(signer.public.raw + signature.data).hexdigest()[:32] == fingerprint


def test_lms_derives_as_documented():
    root = new_signer("hss-sha256-h5-w4+h5-w4")
    seed, identifier = root._secret[:32], root._secret[32:]

    def derived(purpose):
        return hashlib.sha256(identifier + bytes.fromhex(f"00000009 {purpose} ff") + seed).digest()

    secret, prefix = root.delegate(9)
    assert secret == derived("fffe") + derived("ffff")[:16]
    assert prefix[8:40] == derived("fffd")
