"""Two images, of which the application's update needs version 2 of the other."""

import pytest
from harness import damage
from harness.device import trailer


@pytest.fixture(scope="module")
def dependent(signer):
    return signer.sign("2.0.0", "--dependencies", "(1,2.0.0)")


def boot_both(device, primary, update, second_primary, second_update=None):
    build = device.build
    second = {build.slot(2).offset: second_primary}
    if second_update:
        second |= {build.update_offset(3): second_update, **trailer(build.slot(3))}
    return device.boot(primary, update, more=second).version


def test_boots_when_both_are_signed(device, old):
    assert boot_both(device, old, None, old) == "1.0.0"


@pytest.mark.parametrize("spoil", damage.FORGERIES)
def test_refuses_a_bad_second_image(device, old, spoil):
    assert boot_both(device, old, None, spoil(old)) is None


def test_refuses_a_bad_first_image(device, old):
    assert boot_both(device, damage.rehashed_payload(old), None, old) is None


def test_updates_both_together(device, old, new, dependent):
    assert boot_both(device, old, dependent, old, new) == "2.0.0"


def test_waits_for_the_dependency(device, old, dependent):
    assert boot_both(device, old, dependent, old) == "1.0.0"


def test_forgery_does_not_meet_the_dependency(device, old, new, dependent):
    assert boot_both(device, old, dependent, old, damage.rehashed_payload(new)) == "1.0.0"


def test_the_application_learns_which_image_was_refused(device, build, old, new):
    second = {build.slot(2).offset: old, build.update_offset(3): damage.rehashed_payload(new)}
    boot = device.boot(old, more=second | trailer(build.slot(3)))
    assert "Last refusal: bad signature (image 1, slot 1, version 2.0.0+0)" in boot.console
