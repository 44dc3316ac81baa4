"""Channels, and the rule that an upper leaf signs one lower root."""

import pyhsslms
import pytest

from hbs_sign import schemes
from hbs_sign.errors import ExhaustedError, OutputError, StateError
from hbs_sign.keys.keyfile import read_key
from hbs_sign.ledger import exporting
from hbs_sign.schemes import PrivateKey, Tuning
from hbs_sign.support.message import Message
from tests.support.state_sites import TWO_LEVELS, signature_over_another_root
from tools.rigs.sites import fresh_message


@pytest.fixture
def root(make_site):
    return make_site("first").create(TWO_LEVELS)


def channel_of(root, site, *options):
    export = site.folder / "channel.export"
    root.do("delegate", "--name", site.name, "-o", export, *options)
    site.do("import", export)
    return site


def test_channels_sign_under_the_root_s_public_key_with_their_own_leaves(root, make_site):
    second, third = (channel_of(root, make_site(name)) for name in ("second", "third"))
    assert root.free() == set(range(960))
    status = second.status()
    assert (status.channel, status.capacity, status.free) == ("second", 32, [[992, 1023]])
    oracle = pyhsslms.HssPublicKey.deserialize(root.public.raw)
    for site, leaf in ((root, 0), (second, 992), (third, 960)):
        result = site.sign(b"release", Tuning(4))
        assert result.leaf == leaf
        assert oracle.verify(b"release" + result.counter, result.signature)
    for _ in range(31):
        second.sign()
    with pytest.raises(ExhaustedError):
        second.sign()


def test_a_channel_holds_no_other_secret(root, make_site, tmp_path, monkeypatch):
    sites = [root, channel_of(root, make_site("second")), channel_of(root, make_site("third"))]
    seeds = [read_key(site.key).unlock(None)[:16] for site in sites]
    for owner, site in enumerate(sites[1:], 1):
        site.sign()
        held = b"".join(path.read_bytes() for path in site.folder.iterdir())
        found = [seed in held or seed.hex().encode() in held for seed in seeds]
        assert found == [other == owner for other in range(3)]

    (tmp_path / "passphrase").write_text("theirs\n")
    monkeypatch.setenv("HBS_PASSPHRASE", "theirs")
    options = ("--channel-passphrase-file", tmp_path / "passphrase")
    assert channel_of(root, make_site("fourth"), *options).status().encrypted


def test_only_a_wholly_unused_top_leaf_is_delegated(root, make_site, tmp_path):
    root.sign()
    root.split(1024 - 32 - 31, tmp_path / "most")
    assert root.run("delegate", "--name", "x", "-o", tmp_path / "x").code == 8
    assert root.status().remaining == 62


def test_only_an_hss_root_delegates_and_channels_do_not_mix(root, make_site, local, tmp_path):
    channel = channel_of(root, make_site("second"))
    for site in (channel, local.create()):
        assert site.run("delegate", "--name", "x", "-o", tmp_path / "x").code == 2
    assert root.run("delegate", "-o", tmp_path / "x").code == 2
    assert root.run("merge", channel.split(4, tmp_path / "part")).code == 5


def test_an_upper_leaf_signs_one_root_whatever_becomes_of_the_cache(root):
    cache, uppers = root.folder / "product.key.cache", {}
    for leaf in range(40):
        if leaf % 7 == 3:
            cache.unlink()
        elif leaf % 7 == 5:
            cache.write_bytes(cache.read_bytes()[:-40] + bytes(40))
        data = root.sign().signature
        upper = data[: len(data) - schemes.parse_type("lms-sha256-h5-w2").signature_size]
        assert uppers.setdefault(leaf // 32, upper) == upper
    assert len(set(uppers.values())) == 2


def test_a_second_root_under_one_upper_leaf_is_withheld(root, monkeypatch):
    root.sign()
    with monkeypatch.context() as patch, pytest.raises(StateError, match="withheld"):
        patch.setattr(PrivateKey, "sign", lambda _, *a: signature_over_another_root(root, *a[:2]))
        root.sign()
    assert root.leaf() == 2
    assert root.do("audit")["findings"] == []


def test_a_resumed_delegation_cannot_certify_a_second_root(root, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise OutputError("the disk is full")

    def miscomputed(signer, top_leaf, progress):
        secret, prefix = real(signer, top_leaf, progress)
        forged = signature_over_another_root(root, top_leaf * 32, Message(fresh_message()))
        return secret, forged.data[4:][: len(prefix)]

    export, real = tmp_path / "export", PrivateKey.delegate
    with monkeypatch.context() as patch:
        patch.setattr(exporting, "write_atomically", full_disk)
        assert root.run("delegate", "--name", "x", "-o", export).code == 4
    with monkeypatch.context() as patch:
        patch.setattr(PrivateKey, "delegate", miscomputed)
        assert "withheld" in root.run("delegate", "--resume", "-o", export).err
    assert not export.exists()
    assert root.do("delegate", "--resume", "-o", export)["leaves"] == [[992, 1023]]
