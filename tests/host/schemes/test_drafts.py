"""The SLH-DSA sets of the draft SP 800-230, against the slh-dsa package."""

from dataclasses import replace

import pytest
from slhdsa.lowlevel import parameters, slhdsa

from hbs_sign.errors import VerificationError
from hbs_sign.keys.cachefile import CacheFile
from hbs_sign.schemes import PrivateKey, generate, native, parse_type, verifier
from hbs_sign.schemes.keytype import Level
from hbs_sign.schemes.native import Tree
from hbs_sign.schemes.slh_dsa import PURE, SlhDsaType
from hbs_sign.support.message import Message
from tools.rigs.signers import DIGEST, draft_sample, new_signer, secret_for, sign

#: h, a, k, lg w and m, written apart from the signer's table.
PUBLISHED = {16: (22, 24, 6, 2, 21), 24: (21, 25, 9, 3, 32), 32: (21, 25, 12, 2, 41)}
every_draft = pytest.mark.parametrize("name", SlhDsaType.drafts())


def their_set(key_type, h, a, k, lg_w, m):
    sha2 = parameters.Sha2_1Parameter if key_type.n == 16 else parameters.Sha2_35Parameter
    kind = parameters.ShakeParameter if key_type.hash.is_shake else sha2
    return kind(0, key_type.n, h, 1, h, a, k, lg_w, m)


def they_accept(public, signature):
    n = public.type.n
    halves = public.raw[:n], public.raw[n:]
    return slhdsa.verify(PURE + DIGEST, signature, halves, their_set(public.type, *PUBLISHED[n]))


def shrunk(name, height, fors_height):
    key_type = parse_type(name)
    return replace(key_type, known_levels=(Level(height, key_type.ots),), fors_height=fors_height)


@every_draft
def test_both_verifiers_accept_a_full_size_signature_and_no_changed_one(name):
    public, signature = draft_sample(name, DIGEST)
    assert len(signature.data) == {16: 3856, 24: 7752, 32: 14944}[public.type.n]
    assert they_accept(public, signature.data)
    verifier.verify(public, Message(DIGEST), signature.data, None)
    for at in range(0, len(signature.data), public.type.n):
        changed = bytearray(signature.data)
        changed[at] ^= 1
        with pytest.raises(VerificationError):
            verifier.verify(public, Message(DIGEST), bytes(changed), None)


@every_draft
def test_both_signers_give_the_same_bytes_with_smaller_trees(name, monkeypatch):
    monkeypatch.setattr(native, "_JOB_HASHES", 1)  # so that the trees are computed in parts
    key_type = shrunk(name, 5, 6)
    n, k, secret = key_type.n, key_type.fors_trees, secret_for(key_type)
    public = generate(key_type, secret)
    theirs = their_set(key_type, 5, 6, k, key_type.ots.bits, -(-6 * k // 8) + 1)
    their_key = secret[:n], secret[n : 2 * n], secret[2 * n :], public.root
    ours = sign(PrivateKey(public, secret), None).data
    assert ours == slhdsa.sign(PURE + DIGEST, their_key, theirs)
    assert slhdsa.verify(PURE + DIGEST, ours, their_key[2:], theirs)


def test_keygen_resumes_and_signing_uses_its_cache(tmp_path, monkeypatch):
    key_type = shrunk("slh-dsa-sha2-128-24", 12, 4)
    secret, cache = secret_for(key_type), CacheFile(tmp_path / "cache")
    expected, computed, leaves = generate(key_type, secret), [], Tree.leaves

    def counted(tree, first, count):
        computed.append(count if tree.ots else 0)
        return leaves(tree, first, count)

    def interrupt(label, done, total):
        if done == total * 3 // 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        generate(key_type, secret, cache, interrupt)
    monkeypatch.setattr(Tree, "leaves", counted)
    assert generate(key_type, secret, cache) == expected
    assert sum(computed) == 2**12 // 4 + 16
    computed.clear()
    cached = sign(PrivateKey(expected, secret, cache), None)
    assert sum(computed) == 16
    assert cached == sign(PrivateKey(expected, secret), None)


@pytest.mark.tall
def test_a_whole_key():
    signer = new_signer("slh-dsa-sha2-128-24")
    assert they_accept(signer.public, sign(signer, None).data)
