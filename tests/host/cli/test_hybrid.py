"""A classical signature beside the hash-based one, and encryption."""

import hashlib
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, x25519
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from tests.support.firmware import HEADER_SIZE, IMAGE, assemble, dissect, firmware
from tests.support.tool import fails, leaves_used, ok, stock

SIGN = ["sign", "--tune", "4", *IMAGE]


@pytest.mark.parametrize(
    ("name", "tlv"),
    [("ecdsa-p256", 0x22), ("ed25519", 0x24), ("rsa-2048", 0x20), ("rsa-3072", 0x23)],
)
def test_hybrid_needs_both_signatures(key, classical, name, tlv):
    other = classical[name]
    ok(*SIGN, "-k", key, "-k", other, "app.bin", "one.bin")
    assert "image.py" not in ok(*SIGN, "-k", other, "-k", key, "app.bin", "two.bin").out
    assert leaves_used(key) == 1
    hashed, tlvs, _ = dissect(Path("two.bin").read_bytes())
    assert [kind for kind, _ in tlvs] == [0x10, 0x01, tlv, 0x01, 0x48A0, 0x26]
    assert stock("verify", "-k", other, "two.bin").code == 0
    assert ok("verify", "-k", key, "-k", other, "two.bin").err == ""
    for kept in (tlvs[:3], tlvs[:1] + tlvs[3:]):
        Path("stripped.bin").write_bytes(assemble(hashed, kept))
        fails(1, "signature", "verify", "-k", key, "-k", other, "stripped.bin")


def aes_ctr(key, data):
    return Cipher(algorithms.AES(key), modes.CTR(bytes(16))).decryptor().update(data)


def unwrap(private, tlv, value, size):
    """The AES key, as MCUboot's design document has the bootloader find it."""
    if tlv == 0x30:
        oaep = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), None)
        return private.decrypt(value, oaep)
    if tlv == 0x32:
        point = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), value[:65])
        shared = private.exchange(ec.ECDH(), point)
    else:
        shared = private.exchange(x25519.X25519PublicKey.from_public_bytes(value[:32]))
    function = hashes.SHA512() if tlv == 0x34 else hashes.SHA256()
    return aes_ctr(HKDF(function, size, None, b"MCUBoot_ECIES_v1").derive(shared), value[-size:])


@pytest.mark.parametrize("bits", [128, 256])
@pytest.mark.parametrize(
    ("signing", "wrapping", "tlv"),
    [
        ("ecdsa-p256", "ecdsa-p256", 0x32),
        ("ed25519", "x25519", 0x33),
        ("rsa-2048", "rsa-2048", 0x30),
        (None, "x25519", 0x34),
    ],
)
def test_encrypted_image_decrypts_to_the_clear_one(key, classical, signing, wrapping, tlv, bits):
    keys = ["-k", key, *(["-k", classical[signing]] if signing else ["--hmac-sha", 512])]
    sign = [*SIGN, *keys, "-E", classical[wrapping], "--encrypt-keylen", bits]
    ok(*sign, "app.bin", "secret.bin")
    ok(*sign, "--clear", "app.bin", "clear.bin")
    assert leaves_used(key) == 1

    secret, tlvs, _ = dissect(Path("secret.bin").read_bytes())
    clear, clear_tlvs, _ = dissect(Path("clear.bin").read_bytes())
    assert [kind for kind, _ in tlvs[-2:]] == [kind for kind, _ in clear_tlvs[-2:]] == [0x26, tlv]
    assert clear[16] == bits // 32  # the flag that makes the bootloader encrypt it in a swap
    private = serialization.load_pem_private_key(classical[wrapping].read_bytes(), None)
    aes_key = unwrap(private, tlv, tlvs[-1][1], bits // 8)
    assert secret[:HEADER_SIZE] + aes_ctr(aes_key, secret[HEADER_SIZE:]) == clear != secret
    assert tlvs[0][1] == hashlib.sha256(clear).digest()
    both = keys if signing else keys[:2]
    ok("verify", *both, "clear.bin")
    fails(1, "encrypted", "verify", *both, "secret.bin")


def test_the_trailer_has_room_for_two_256_bit_keys(key, classical, refused):
    sign = [*SIGN, "-k", key, "-E", classical["x25519"], "--encrypt-keylen", 256]
    padded, tlvs, trailer = -(-len(firmware()) // 16) * 16, 2440 + 4 + 96, 3120 + 2 * 32
    refused(3, ": 1 too many", *sign, "-S", padded + tlvs + trailer - 1, "app.bin", "out.bin")
    ok(*sign, "-S", padded + tlvs + trailer, "app.bin", "out.bin")


@pytest.mark.parametrize(
    ("signing", "wrapping", "cause"),
    [
        ("ecdsa-p384", None, "--key"),
        ("x25519", None, "--key"),
        (None, "ed25519", "--encrypt"),
        (None, "ecdsa-p384", "--encrypt"),
        (None, "rsa-3072", "--encrypt"),
        ("ecdsa-p256", "x25519", "--encrypt"),
    ],
)
def test_keys_that_mcuboot_cannot_combine_are_refused(refused, classical, signing, wrapping, cause):
    keys = ["-k", classical[signing]] if signing else []
    keys += ["-E", classical[wrapping]] if wrapping else []
    refused(2, cause, *SIGN, "-k", "a.key", *keys, "app.bin", "out.bin")


def test_the_classical_half_needs_its_private_key_too(refused, classical):
    ok("getpub", "-k", classical["ed25519"], "-e", "pem", "-o", "ed.pem")
    refused(5, "ed.pem is a public key", *SIGN, "-k", "a.key", "-k", "ed.pem", "app.bin", "out.bin")
    refused(5, "needs a classical", *SIGN, "-k", "a.key", "-E", "a.key", "app.bin", "out.bin")
