"""Every kernel that this CPU can run, against hashlib and against each other."""

import hashlib

import pytest

from hbs_sign import _kernels
from hbs_sign.errors import UsageError
from hbs_sign.schemes import native
from hbs_sign.schemes.hashes import Hash
from hbs_sign.schemes.native import Midstate, kernel_name, kernel_names
from hbs_sign.schemes.winternitz import Winternitz
from tools.rigs.signers import new_signer, sign

HASHES = [
    Hash("sha256", 32),
    Hash("sha256", 24),
    Hash("sha512", 64),
    Hash("shake_128", 32),
    Hash("shake_256", 24),
    Hash("shake_256", 64),
]
TEXT = hashlib.shake_256(b"text").digest(600)
TREE = (0, (0, 0, 32), 4, 67, bytes(32), bytes(16), 5, 0, 0, 0)


@pytest.fixture(params=kernel_names())
def kernel(request, monkeypatch):
    monkeypatch.setenv("HBS_KERNEL", request.param)


def check_finds(hash, message, bits, counters):
    """At the highest sums that occur, and just above, the kernel finds what a plain loop does."""
    ots = Winternitz(hash.n, bits)
    digests = (hash(message + counter.to_bytes(8, "big")) for counter in counters)
    sums = [sum(ots.digits(digest)[: ots.message_chains]) for digest in digests]
    midstate = Midstate(hash, message[:7])
    midstate.update(message[7:])
    for least in [0, *sorted(sums)[-3:], max(sums) + 1]:
        found = (counter for counter, got in zip(counters, sums, strict=True) if got >= least)
        expected = next(found, counters.stop)
        assert midstate.find(bits, least, counters.start, counters.stop) == expected


@pytest.mark.parametrize("hash", HASHES, ids=lambda hash: f"{hash.function}-{hash.n}")
def test_search_with_the_counter_at_every_place_in_a_block(kernel, hash):
    for size in range(hash.block_size + 1):
        blocks_ahead = size % 3
        check_finds(hash, TEXT[: size + blocks_ahead * hash.block_size], 4, range(245, 300))


@pytest.mark.parametrize("carry", [2**16, 2**24, 2**32, 2**40, 2**56, 2**64 - 10])
def test_search_across_a_carry(kernel, carry):
    for size in [20, 21, 22, 23, *range(47, 64)]:
        check_finds(HASHES[0], TEXT[:size], 4, range(carry - 9, carry + 10))


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_search_with_every_digit_size(kernel, bits):
    for hash in HASHES:
        check_finds(hash, TEXT[:86], bits, range(101))


@pytest.mark.parametrize(
    "name",
    [
        "lms-sha256-h5-w1",
        "lms-sha256-192-h5-w8",
        "hss-shake256-h5-w2+h5-w4",
        "xmssmt-sha2-20-4-256",
        "slh-dsa-sha2-192f",
    ],
)
def test_kernels_give_identical_keys_and_signatures(name, monkeypatch):
    results = set()
    for kernel in kernel_names():
        monkeypatch.setenv("HBS_KERNEL", kernel)
        signer = new_signer(name)
        results.add((signer.public, sign(signer, 19, bits=10)))
    assert len(results) == 1


def test_the_fastest_kernel_is_the_default_and_an_unknown_one_is_refused(monkeypatch):
    monkeypatch.delenv("HBS_KERNEL", raising=False)
    assert kernel_names()[0] == "portable"
    assert kernel_name() == kernel_names()[-1]
    monkeypatch.setenv("HBS_KERNEL", "quantum")
    with pytest.raises(UsageError, match="runs only portable"):
        kernel_name()


@pytest.mark.parametrize(("avx512", "winner"), [(1.0, "avx512"), (3.0, "sha-ni-avx")])
def test_the_faster_of_avx512_and_sha_ni_wins_despite_a_slow_first_lap(monkeypatch, avx512, winner):
    names = ["portable", "avx2", "avx512", "sha-ni", "sha-ni-avx"]
    laps = {2: iter([9.0, avx512, avx512]), 4: iter([2.0] * 3)}
    monkeypatch.setattr(_kernels, "names", names.copy)
    monkeypatch.setattr(native, "_lap_seconds", lambda kernel: next(laps[kernel]))
    order = native._by_speed.__wrapped__()
    assert (order[-1], set(order)) == (winner, set(names))


def test_a_lap_takes_time():
    assert native._lap_seconds(0) > 0


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (0, 4),
        (0, -1),
        (1, (9, 0, 32)),
        (1, (0, 4, 32)),
        (1, (0, 0, 64)),
        (1, (0, 3, 72)),
        (1, None),
        (2, 5),
        (3, 0),
        (3, 266),
        (4, bytes(31)),
        (5, bytes(32)),
        (6, 26),
    ],
)
def test_a_malformed_tree_is_refused(field, value):
    with pytest.raises(ValueError):
        _kernels.leaves((*TREE[:field], value, *TREE[field + 1 :]), 0, 1)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (_kernels.leaves, (TREE, 0, -1)),
        (_kernels.leaves, (TREE, 0, 2**40)),
        (_kernels.parents, (TREE, 0, 0, bytes(64))),
        (_kernels.parents, (TREE, 6, 0, bytes(64))),
        (_kernels.parents, (TREE, 1, 0, bytes(96))),
        (_kernels.sign, (TREE, 0, bytes(66))),
        (_kernels.absorb, (TREE[1], b"short", b"")),
        (_kernels.find, (TREE[1], b"short", 4, 0, 0, 1)),
    ],
)
def test_malformed_arguments_are_refused(function, arguments):
    with pytest.raises(ValueError):
        function(*arguments)


@pytest.mark.parametrize("kind", range(4))
@pytest.mark.parametrize(("function", "n"), [(0, 32), (0, 16), (1, 64), (2, 32), (3, 64)])
def test_the_largest_tree_that_is_accepted_fits_its_buffers(kind, function, n):
    """A leaf must not depend on its lane or kernel. The sanitizers also check every bound."""
    chains, seed = 8480 // n, TEXT[: 16 if kind == 0 else n]
    portable, tree = (
        (kind, (kernel, function, n), 1, chains, TEXT[:n], seed, 25, 11, 2**60, 7)
        for kernel in (0, len(kernel_names()) - 1)
    )
    assert _kernels.leaves(tree, 4, 2)[n:] == _kernels.leaves(portable, 5, 1)
    assert len(_kernels.sign(tree, 5, bytes(chains))) == chains * n
