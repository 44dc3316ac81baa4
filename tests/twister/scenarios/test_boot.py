"""In every mode, MCUboot boots a signed image and nothing else."""

import pytest
from harness import damage

CAUSES = {
    damage.changed_payload: "wrong hash",
    damage.changed_signature: "bad signature",
    damage.stock_image: "unsigned or malformed",
}


def test_boots_the_tuned_build(device, build):
    assert len(damage.value_of(build.output("zephyr.signed.bin"), damage.COUNTER)) == 8
    assert device.boot_build().version == "1.0.0"


def test_boots_an_untuned_image(device, signer):
    image = signer.sign("1.0.1", tune=0)
    assert damage.COUNTER not in dict(damage.split(image)[1])
    assert device.boot(image).version == "1.0.1"


def test_boots_a_reassembled_image(device, old):
    """The control: taking an image apart and joining it again is not what gets it refused."""
    assert device.boot(damage.join(*damage.split(old))).version == "1.0.0"


def assert_refused(device, image, cause=None):
    boot = device.boot(image)
    assert boot.version is None
    # Serial recovery has the UART, so that bootloader logs nothing.
    if cause and not device.build.has("MCUBOOT_SERIAL"):
        assert f"The image was refused: {cause}" in boot.console


@pytest.mark.parametrize("spoil", damage.FORGERIES + damage.BAD_TLV_AREAS)
def test_refuses(device, old, spoil):
    assert_refused(device, spoil(old), CAUSES.get(spoil))


@pytest.fixture(scope="module")
def foreign(signer, build):
    return signer.sign(key=signer.new_key(like=build.keys[0]))


def test_refuses_another_key(device, foreign):
    assert_refused(device, foreign, "untrusted key")


def test_refuses_another_key_that_claims_to_be_ours(device, foreign, old):
    ours = damage.value_of(old, damage.KEY_HASH)
    assert device.boot(damage.edit(foreign, [damage.KEY_HASH], lambda _: ours)).version is None
