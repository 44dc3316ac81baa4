"""One bootloader that trusts an LMS, an XMSS, an HSS and an SLH-DSA key."""

import pytest
from harness import damage
from harness.signer import RefusedError, sign_tool

from hbs_sign.keys.keyfile import read_public


@pytest.fixture(scope="module")
def keys(build):
    return {read_public(key).type.family: key for key in build.keys}


@pytest.mark.parametrize("family", ["lms", "xmss", "hss", "slh-dsa"])
def test_trusts_every_key(device, signer, keys, family):
    image = signer.sign(key=keys[family])
    assert device.boot(image).version == "1.0.0"
    assert device.boot(damage.changed_signature(image)).version is None


def test_refuses_one_keys_signature_under_anothers_name(device, signer, keys, old):
    other = damage.value_of(signer.sign(key=keys["hss"]), damage.KEY_HASH)
    assert device.boot(damage.edit(old, [damage.KEY_HASH], lambda _: other)).version is None


def test_recovery_key_updates_a_device_after_the_ledger_is_lost(device, signer, keys, old):
    ledger = keys["lms"].with_name(keys["lms"].name + ".state")
    lost = ledger.rename(ledger.with_suffix(".lost"))
    try:
        with pytest.raises(RefusedError):
            signer.sign("2.0.0", key=keys["lms"])
        rescue = signer.sign("2.0.0", key=keys["slh-dsa"])
    finally:
        lost.rename(ledger)
    assert device.boot(old, rescue, permanent=True).version == "2.0.0"
    assert device.restart().version == "2.0.0"

    # The daily releases go on with a spare key.
    assert device.boot(rescue, signer.sign("3.0.0", key=keys["xmss"])).version == "3.0.0"


def test_signature_longer_than_a_sector_swaps_and_reverts(device, signer, keys):
    first, second = (signer.sign(version, key=keys["slh-dsa"]) for version in ("1.0.0", "2.0.0"))
    assert device.boot(first, second).version == "2.0.0"
    assert device.restart().version == "1.0.0"


def channel_of(signer, root):
    export, channel = signer.new_path(".export"), signer.new_path(".key")
    sign_tool("delegate", "--key", root, "--name", export.stem, "--output", export)
    sign_tool("import", "--key", channel, export)
    return channel


def test_boots_every_channel_of_the_hss_root(device, signer, keys):
    for version in ("1.1.0", "1.2.0"):
        image = signer.sign(version, key=channel_of(signer, keys["hss"]))
        assert device.boot(image).version == version


def test_refuses_a_channel_of_another_root(device, signer, keys):
    image = signer.sign(key=channel_of(signer, signer.new_key(like=keys["hss"])))
    ours = damage.value_of(signer.sign(key=keys["hss"]), damage.KEY_HASH)
    assert device.boot(damage.edit(image, [damage.KEY_HASH], lambda _: ours)).version is None
