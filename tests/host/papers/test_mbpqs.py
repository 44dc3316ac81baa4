"""MBPQS accepts its messages in order, and nothing else."""

import pytest

from hbs_sign.schemes.native import Tree, TreeKind
from hbs_sign.schemes.winternitz import Winternitz
from tools.papers.mbpqs import Parameters, Refused, Signer, Verifier
from tools.papers.mbpqs_tables import HASHES, sizes
from tools.papers.wots import Robust

SECRET, SEED = bytes(range(32)), bytes(range(32, 64))
OTS = Winternitz(32, 2)
PARAMETERS = Parameters(Robust(HASHES[32], OTS, SEED), root_height=1, chain_keys=3, growth=1)


@pytest.fixture(scope="module")
def story():
    """A public key, and the calls that its verifier should accept, in two channels."""
    signer = Signer(PARAMETERS, SECRET, SEED)
    calls = [("add_channel", *signer.add_channel()) for _ in range(2)]
    for number in range(6):
        for channel in range(2):
            message = f"message {number}".encode()
            calls.append(("verify", message, signer.sign(channel, message)))
            if not signer.channels[channel].messages_left:
                calls.append(("grow", *signer.grow(channel)))
    return signer.root, calls


def test_the_root_tree_is_one_of_xmss(story):
    tree = Tree(TreeKind.XMSS, HASHES[32], 1, OTS, SECRET, SEED)
    assert story[0] == tree.subtree(1, 0)[-1]


def test_each_chain_tree_is_larger_than_the_last(story):
    kinds = [name for name, _, signature in story[1] if signature[:4] == bytes(4)]
    assert kinds == ["add_channel", *["verify"] * 2, "grow", *["verify"] * 3, "grow", "verify"]


def test_only_the_next_signature_of_a_channel_is_accepted(story):
    root, calls = story
    verifier = Verifier(PARAMETERS, root)
    for call in calls:
        for name, data, signature in calls:
            if signature[:4] == call[2][:4] and signature != call[2]:
                with pytest.raises(Refused, match=r"out of order|already open|unknown channel"):
                    getattr(verifier, name)(data, signature)
        getattr(verifier, call[0])(*call[1:])


def test_a_skipped_message_is_refused_even_under_the_expected_header(story):
    root, calls = story
    verifier = Verifier(PARAMETERS, root)
    verifier.add_channel(*calls[0][1:])
    first, second = calls[2], calls[4]
    with pytest.raises(Refused, match="forged"):
        verifier.verify(second[1], first[2][:16] + second[2][16:])


def test_no_change_to_a_signature_or_to_what_it_signs_is_accepted(story):
    def flipped(data, at):
        return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]

    root, calls = story
    verifier = Verifier(PARAMETERS, root)
    for name, data, signature in calls[:7]:
        places = [0, 3, 7, 11, 15, 16, 2000, len(signature) - 1]
        forgeries = [(data, flipped(signature, at)) for at in places]
        forgeries += [(flipped(data, 0), signature), (data + b"\0", signature)]
        for forgery in [*forgeries, (data, signature[:-1]), (data, signature + b"\0")]:
            with pytest.raises(Refused):
                getattr(verifier, name)(*forgery)
        getattr(verifier, name)(data, signature)


def test_the_signer_uses_no_key_twice():
    signer = Signer(PARAMETERS, SECRET, SEED)
    signer.add_channel(), signer.add_channel()
    with pytest.raises(Refused, match="exhausted"):
        signer.add_channel()
    with pytest.raises(Refused, match="still has keys"):
        signer.grow(0)
    signer.sign(0, b"1"), signer.sign(0, b"2")
    with pytest.raises(Refused, match="must grow"):
        signer.sign(0, b"3")


@pytest.mark.parametrize(
    ("n", "bits", "published"),
    [(32, 2, (4708, 4336, 4268)), (32, 4, (2596, 2224, 2156)), (64, 2, (17604, 16848, 16716))],
)
def test_sizes_are_those_of_table_5_6(n, bits, published):
    assert sizes(n, bits) == published
