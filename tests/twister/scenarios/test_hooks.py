"""A bootloader with the hooks of boot/hooks. One starts any image of version 99 unverified."""

import re

import pytest
from harness import damage
from harness.device import JUMP_REFUSED

CHAINS = 67


@pytest.fixture(scope="module")
def favoured(signer):
    return signer.sign("99.0.0")


def test_a_hook_may_start_the_image_that_was_verified(device, favoured):
    assert device.boot(favoured).version == "99.0.0"


def test_a_hook_cannot_start_a_refused_image(device, favoured):
    boot = device.boot(damage.stock_image(favoured))
    assert boot.version is None
    assert JUMP_REFUSED in boot.console


def test_a_hook_cannot_start_another_slot(device, build, old, favoured):
    boot = device.boot(old, more={build.slot(1).offset: favoured})
    assert boot.version is None
    assert JUMP_REFUSED in boot.console


def test_the_watchdog_is_fed_during_a_signature(device, build, old):
    if not (build.source / "watchdog.c").exists():
        pytest.skip("this MCUboot has no watchdog function that a product can replace")
    feeds = re.search(r"fed (\d+) times", device.boot(old).console)
    assert int(feeds[1]) >= CHAINS
