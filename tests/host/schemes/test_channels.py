"""Lower trees that an HSS root hands to others."""

import pytest

from hbs_sign.errors import KeyFileError, UsageError
from hbs_sign.keys.cachefile import CacheFile
from hbs_sign.schemes import PrivateKey, channel_leaves, parse_type
from tests.support import oracles
from tools.rigs.signers import new_signer, reopened, sign, signed_bytes

NAME = "hss-sha256-h5-w4+h5-w2"


def channel(root, number, **options):
    secret, prefix = root.delegate(number)
    return PrivateKey(root.public, secret, prefix=prefix, **options)


@pytest.mark.parametrize("name", [NAME, "hss-shake256-192-h5-w2+h5-w4+h5-w1"])
@pytest.mark.parametrize("compact", [False, True])
def test_channels_sign_under_the_roots_public_key(name, compact, tmp_path):
    root = new_signer(name)
    for number in (0, 31):
        holder = channel(root, number, cache=CacheFile(tmp_path / "cache"), compact=compact)
        assert holder.leaves == channel_leaves(root.public.type, number)
        for leaf in (holder.leaves[0], holder.leaves[-1]):
            signature = sign(holder, leaf, bits=6)
            assert oracles.pyhsslms_accepts(root.public, signed_bytes(signature), signature.data)
            assert signature == sign(root, leaf, bits=6)


def test_delegating_again_signs_the_same_lower_key():
    root = new_signer(NAME)
    assert root.delegate(7) == reopened(root, compact=True).delegate(7)


def test_a_channel_holds_nothing_of_the_roots_or_of_anothers_secret():
    root = new_signer(NAME)
    given = [root.delegate(number) for number in range(32)]
    seeds = [root._secret[:32], *(secret[:32] for secret, _ in given)]
    for secret, prefix in given:
        assert [seed for seed in seeds if seed[:8] in secret + prefix] == [secret[:32]]


def test_a_channel_cannot_sign_for_another():
    root = new_signer(NAME)
    holder = channel(root, 1)
    for leaf in (31, 64):
        with pytest.raises(ValueError, match="outside"):
            sign(holder, leaf)
    with pytest.raises(KeyFileError, match="does not belong"):
        sign(PrivateKey(root.public, holder._secret, prefix=root.delegate(2)[1]), 64)
    with pytest.raises(UsageError, match="only the root"):
        holder.delegate(1)


def test_a_malformed_prefix_is_refused():
    root = new_signer(NAME)
    secret, prefix = root.delegate(1)
    for damaged in (prefix[:-1], b"\xff" + prefix[1:]):
        with pytest.raises(KeyFileError, match="prefix"):
            PrivateKey(root.public, secret, prefix=damaged)


@pytest.mark.parametrize(
    ("name", "number"),
    [("lms-sha256-h5-w4", 0), ("hss-sha256-h5-w4", 0), ("xmssmt-sha2-20-2-256", 0), (NAME, 32)],
)
def test_a_channel_that_cannot_exist_is_refused(name, number):
    with pytest.raises(UsageError, match="channels"):
        channel_leaves(parse_type(name), number)
