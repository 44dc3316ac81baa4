"""The tree cache and the compact signer's state: speed-ups that can never change a signature."""

import hashlib
import os

import pytest

from hbs_sign.errors import KeyFileError
from hbs_sign.keys.cachefile import CacheFile
from hbs_sign.schemes import PrivateKey, cache, cached_tree, generate, native, parse_type, verifier
from hbs_sign.support.message import Message
from tools.rigs.signers import DIGEST, new_signer, reopened, secret_for, sign

NAME = "lms-sha256-192-h10-w2"
both_forms = pytest.mark.parametrize("compact", [False, True], ids=["cached", "compact"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "key.cache"


@pytest.fixture
def leaves_computed(monkeypatch):
    """The number of leaves in each call to the kernels, with jobs of 16 leaves."""
    counts, leaves = [], native.Tree.leaves

    def counting(tree, first, count):
        counts.append(count)
        return leaves(tree, first, count)

    monkeypatch.setattr(native.Tree, "leaves", counting)
    monkeypatch.setattr(native, "_JOB_HASHES", 1)
    return counts


@both_forms
@pytest.mark.parametrize("name", ["lms-sha256-h5-w4", "hss-sha256-192-h5-w2+h5-w2"])
def test_every_leaf_signs_and_no_other(name, compact):
    signer = new_signer(name, compact=compact)
    capacity = signer.public.type.capacity
    for leaf in range(capacity):
        verifier.verify(signer.public, Message(DIGEST), sign(signer, leaf).data)
    for leaf in (capacity, 2 * capacity, -1, None):
        with pytest.raises(ValueError, match="leaf"):
            sign(signer, leaf)


def test_a_cached_signature_computes_one_small_subtree_and_writes_nothing(path, leaves_computed):
    signer = new_signer("lms-sha256-192-h15-w2", path)
    written = path.stat()
    leaves_computed.clear()
    signature = sign(reopened(signer, path), 20_000)
    assert leaves_computed == [16]
    assert path.stat().st_ino == written.st_ino
    verifier.verify(signer.public, Message(DIGEST), signature.data)


@pytest.mark.parametrize("height", [5, 10, 15, 16, 20, 25])
def test_the_cache_stays_small_at_any_height(height):
    assert 64 << (height - cached_tree.stored_height(height)) <= 2 << 20


def test_a_stored_level_above_the_size_of_a_job(path, leaves_computed, monkeypatch):
    """As in a tree of height 25."""
    expected = sign(new_signer(NAME), 777)
    monkeypatch.setattr(cached_tree, "stored_height", lambda height: 7)
    assert sign(reopened(new_signer(NAME, path), path), 777) == expected


@both_forms
def test_damage_anywhere_is_rebuilt(path, compact):
    signer = new_signer("hss-sha256-192-h5-w2+h5-w2", path, compact)
    expected = sign(signer, 40)
    good = path.read_bytes()
    places = range(0, len(good), 3)
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in places]
    for damaged in [*flipped, *(good[:at] for at in places[::5]), good + good, os.urandom(999)]:
        path.write_bytes(damaged)
        assert sign(reopened(signer, path, compact), 40) == expected


def test_a_forged_lower_tree_is_never_signed(path):
    """A forger can compute any checksum, but not one under the tree's seed."""
    signer = new_signer("hss-sha256-h5-w4+h5-w4", path)
    expected = sign(signer, 0)
    good, forged_level = path.read_bytes(), bytes(64)
    path.write_bytes(good[:-96] + hashlib.sha256(forged_level).digest() + forged_level)
    assert sign(reopened(signer, path), 0) == expected
    assert path.read_bytes() == good


@both_forms
@pytest.mark.parametrize("name", ["hss-sha256-h5-w4+h5-w4", "xmssmt-sha2-20-4-256"])
def test_an_upper_leaf_signs_one_root_whatever_happens_to_the_cache(name, path, compact):
    signer = new_signer(name, path, compact)

    def upper(leaf):
        signature = sign(reopened(signer, path, compact), leaf, b"%d" % leaf, bits=4)
        return signer.public.upper_signatures(signature.data)

    first, neighbour = upper(32), upper(31)
    assert upper(33) == first
    path.unlink()
    assert upper(63) == first
    assert first[:-1] == neighbour[:-1] and first[-1] != neighbour[-1]


@both_forms
def test_the_cache_of_another_key_or_form_is_rebuilt(path, compact):
    signer = new_signer(NAME)
    for label, form in [("another", compact), ("", not compact)]:
        new_signer(NAME, path, form, label)
        assert sign(reopened(signer, path, compact), 5) == sign(signer, 5)


@both_forms
def test_a_cache_that_cannot_be_written_does_not_stop_signing(tmp_path, compact):
    expected = sign(new_signer(NAME), 9)
    places = [tmp_path, tmp_path / "missing" / "key.cache"]
    if hasattr(os, "mkfifo"):
        places.append(tmp_path / "pipe")
        os.mkfifo(places[-1])
    for place in places:
        assert sign(new_signer(NAME, place, compact), 9) == expected


@both_forms
def test_the_cache_holds_no_secret(path, compact):
    signer = new_signer("xmssmt-sha2-20-4-256", path, compact)
    sign(signer, 100)
    assert not any(signer._secret[at : at + 8] in path.read_bytes() for at in range(0, 64, 8))


@pytest.mark.parametrize("name", [NAME, "xmssmt-sha2-20-4-256", "slh-dsa-sha2-128f"])
def test_a_secret_that_is_not_the_keys_is_refused(name):
    public = new_signer(name).public
    with pytest.raises(KeyFileError, match="does not belong"):
        sign(PrivateKey(public, secret_for(public.type, "another")), 0)
    with pytest.raises(KeyFileError, match="bytes"):
        PrivateKey(public, b"short")


@both_forms
@pytest.mark.parametrize("ending", ["ctrl-c", "kill"])
def test_keygen_resumes(path, compact, ending, leaves_computed, monkeypatch):
    key_type = parse_type(NAME)
    secret = secret_for(key_type)
    expected = generate(key_type, secret)
    at_kill = []

    def stop(label, done, total):
        if done == 592:
            at_kill.append(path.read_bytes() if path.exists() else None)
            raise KeyboardInterrupt

    monkeypatch.setattr(cache, "CHECKPOINT_SECONDS", 0 if ending == "kill" else 10**6)
    monkeypatch.setenv("HBS_THREADS", "1")
    with pytest.raises(KeyboardInterrupt):
        generate(key_type, secret, CacheFile(path), stop, compact)
    if ending == "kill":
        path.write_bytes(at_kill[0])
    leaves_computed.clear()
    assert generate(key_type, secret, CacheFile(path), compact=compact) == expected
    assert sum(leaves_computed) <= 1024 - 592 + 16


def test_the_compact_signer_matches_the_cache_in_bounded_work_and_space(path, leaves_computed):
    cached = new_signer(NAME)
    new_signer(NAME, path, compact=True)
    for leaf in range(300):
        expected = sign(cached, leaf)
        leaves_computed.clear()
        assert sign(reopened(cached, path, compact=True), leaf) == expected
        assert sum(leaves_computed) <= 3  # two for the treehash instances, and a left leaf
        assert path.stat().st_size < 2048


@pytest.mark.parametrize("name", [NAME, "xmssmt-sha2-20-2-256"])
def test_the_compact_signer_copes_with_lost_leaves_and_split_ranges(name, path, leaves_computed):
    cached = new_signer(name)
    for leaf in [0, 3, 4, 30, 29, 768, 769, 790, 1023, 255, 256, 511, 512, 513]:
        assert sign(reopened(cached, path, compact=True), leaf) == sign(cached, leaf)
    leaves_computed.clear()
    sign(reopened(cached, path, compact=True), 516)
    assert sum(leaves_computed) <= 9
