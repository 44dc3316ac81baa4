"""The application learns why the bootloader refused an image, and refuses a bad upload itself."""

import struct

import pytest
from harness import damage
from smp.error import MGMT_ERR
from smpclient.exceptions import SMPUploadError
from smpclient.requests.image_management import ImageStatesWrite
from smpclient.requests.os_management import ResetWrite
from smpclient.requests.statistics_management import GroupData

BAD_SIGNATURE = 0xC3C3C3C3
CAUSES = [
    (damage.changed_payload, "wrong hash"),
    (damage.rehashed_payload, "bad signature"),
    (damage.stock_image, "unsigned or malformed"),
]


def statistics(device):
    return device.port.request(GroupData(name="refusal")).fields


def reset(device):
    device.port.request(ResetWrite())
    return device.wait()


def assert_upload_refused(device, image, words):
    with pytest.raises(SMPUploadError) as refusal:
        device.port.upload(image)
    response = refusal.value.args[0]
    assert (response.rc, response.rsn) == (MGMT_ERR.ECORRUPT, words)
    assert list(device.port.images()) == [0]


@pytest.fixture(scope="module")
def foreign(signer):
    return signer.sign("2.0.0", key=signer.new_key(kind="lms-sha256-h5-w4"))


@pytest.fixture(scope="module")
def encrypted(signer):
    return signer.sign("2.0.0", "--encrypt", signer.new_key(kind="ecdsa-p256"))


def test_reports_none_after_an_accepted_update(device, old, new):
    assert "Last refusal: none" in device.boot(old, new).console
    assert statistics(device) == {"none": 1}


@pytest.mark.parametrize(("spoil", "words"), CAUSES)
def test_reports_the_cause(device, old, new, spoil, words):
    boot = device.boot(old, spoil(new))
    assert f"Last refusal: {words} (image 0, slot 1, version 2.0.0+0)" in boot.console
    assert statistics(device)[words] == 1


def test_reports_every_field_until_the_next_reset(device, signer, old):
    device.boot(old, damage.changed_signature(signer.sign("3.4.500+70000")))
    version = {"major": 3, "minor": 4, "revision": 500, "build": 70000}
    place = {"image": 0, "slot": 1}
    assert statistics(device) == {"bad signature": 1, "cause": BAD_SIGNATURE, **place, **version}
    assert "Last refusal: none" in reset(device).console


@pytest.mark.parametrize(("spoil", "words"), CAUSES)
def test_refuses_an_upload(device, old, new, spoil, words):
    device.boot(old)
    assert_upload_refused(device, spoil(new), words)


def test_takes_a_genuine_upload_after_a_foreign_one(device, old, new, foreign):
    device.boot(old)
    assert_upload_refused(device, foreign, "untrusted key")
    device.port.upload(new)
    device.port.request(ImageStatesWrite(hash=device.port.images()[1].hash, confirm=False))
    assert reset(device).version == "2.0.0"


def test_checks_the_signature_of_an_encrypted_upload(device, old, encrypted):
    device.boot(old)
    assert_upload_refused(device, damage.changed_signature(encrypted), "bad signature")
    endless = encrypted[:12] + struct.pack("<I", 0xFFFFFFF0) + encrypted[16:]
    assert_upload_refused(device, endless, "unsigned or malformed")


def test_leaves_the_content_of_an_encrypted_upload_to_the_bootloader(device, old, encrypted):
    device.boot(old)
    device.port.upload(encrypted)
    device.port.request(ImageStatesWrite(hash=device.port.images()[1].hash, confirm=False))
    # This bootloader cannot decrypt.
    assert reset(device).version == "1.0.0"
    assert list(device.port.images()) == [0]
