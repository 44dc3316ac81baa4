"""A classical and a hash-based signature are both required. test_boot.py strips the latter."""

import pytest
from harness import damage


def test_refuses_a_stripped_classical_signature(device, old):
    hashed, tlvs = damage.split(old)
    index = damage.position(tlvs, *damage.CLASSICAL_SIGNATURES)
    del tlvs[index - 1 : index + 1]
    assert device.boot(damage.join(hashed, tlvs)).version is None


def test_refuses_a_changed_classical_signature(device, old):
    assert device.boot(damage.edit(old, damage.CLASSICAL_SIGNATURES, damage.flip)).version is None


def test_refuses_another_classical_key(device, build, signer):
    kind = "ed25519" if build.has("BOOT_SIGNATURE_TYPE_ED25519") else "ecdsa-p256"
    assert device.boot(signer.sign(classical_key=signer.new_key(kind=kind))).version is None


def test_hashes_the_image_with_the_chosen_sha256(build):
    if not build.has("BOOT_USE_TINYCRYPT"):
        pytest.skip("this bootloader hashes with Mbed TLS")
    link_map = build.output("zephyr.map", image="mcuboot").decode()
    ours = "tinycrypt_sha256.c" in link_map
    assert ours != build.has("BOOT_HBS_KEEP_MCUBOOT_SHA256")
