"""Keys as other tools write them, and private keys where they do not belong."""

import base64
import datetime
import hashlib
import os
import subprocess
import unicodedata
from pathlib import Path

import pytest
import slhdsa
from Cryptodome.IO import PKCS8
from Cryptodome.Util.asn1 import DerBitString, DerNull, DerObjectId, DerOctetString, DerSequence
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    pkcs12,
)

import hbs_sign
from hbs_sign.errors import InputError
from tests.support.firmware import IMAGE
from tests.support.tool import PROCESS, fails, ok

HSS_OID, SLH_128F_OID = "1.2.840.113549.1.9.16.3.17", "2.16.840.1.101.3.4.3.21"
LMS = bytes.fromhex("0000000500000004") + hashlib.shake_128(b"lms").digest(48)
ONE_LEVEL = b"\0\0\0\1"
XMSS = b"\0\0\0\2" + hashlib.shake_128(b"xmss").digest(64)
SIGN = ["sign", "--tune", 0, *IMAGE]
CASES = Path(os.environ.get("HBS_VECTORS", "../shared/vectors")).resolve().parent / "cases/inputs"


def octets(data):
    return DerOctetString(data).encode()


def spki(oid, key, *parameters):
    return DerSequence([DerSequence([DerObjectId(oid), *parameters]), DerBitString(key)]).encode()


def pem(label, data):
    body = base64.encodebytes(data).decode()
    return f"-----BEGIN {label}-----\n{body}-----END {label}-----\n".encode()


def pkcs8(oid, key, **protection):
    return PKCS8.wrap(key, oid, key_params=None, **protection)


def getpub(data, *options):
    Path("foreign").write_bytes(data)
    return ["getpub", "-k", "foreign", "-e", "raw", *options]


@pytest.fixture(scope="module")
def slh_dsa():
    return slhdsa.KeyPair.gen(slhdsa.sha2_128f)


PUBLIC_FORMS = {
    "draft's XMSS OID": (spki("0.4.0.127.0.15.1.1.13.0", octets(XMSS)), XMSS, "xmss-sha2-16"),
    "draft's XMSS^MT OID": (
        spki("0.4.0.127.0.15.1.1.14.0", octets(XMSS)),
        XMSS,
        "xmssmt-sha2-20-4",
    ),
    "Botan's first OID": (spki("1.3.6.1.4.1.25258.1.8", octets(XMSS)), XMSS, "xmss-sha2-16"),
    "wrapped under the RFC's OID": (spki("1.3.6.1.5.5.7.6.34", octets(XMSS)), XMSS, "xmss-"),
    "wrapped HSS": (spki(HSS_OID, octets(ONE_LEVEL + LMS)), LMS, "lms-"),
    "NULL parameters": (spki(HSS_OID, ONE_LEVEL + LMS, DerNull()), LMS, "lms-"),
    "LMS with no frame": (spki(HSS_OID, LMS), LMS, "lms-"),
    "OCTET STRING alone": (octets(ONE_LEVEL + LMS), LMS, "lms-"),
    "raw in PEM": (pem("MCUBOOT LMS PUBLIC KEY", LMS), LMS, "lms-"),
    "raw XMSS^MT in PEM": (pem("XMSSMT PUBLIC KEY", XMSS), XMSS, "xmssmt-"),
}


@pytest.mark.parametrize(("data", "raw", "name"), PUBLIC_FORMS.values(), ids=PUBLIC_FORMS)
def test_public_keys_old_and_new(data, raw, name):
    assert ok(*getpub(data)).raw == raw
    assert hbs_sign.key_info("foreign").key_type.startswith(name)


@pytest.mark.skipif(not CASES.is_dir(), reason="no public test files; set HBS_VECTORS")
@pytest.mark.parametrize(
    "name",
    ["xmss-older-oid.der", "xmssmt-older-oid.der", "lms-in-octet-string.der", "lms-raw-in-pem.pem"],
)
def test_files_from_real_tools(name):
    family = name.partition("-")[0]
    assert ok(*getpub((CASES / name).read_bytes())).raw == (CASES / f"{family}.raw").read_bytes()
    assert hbs_sign.key_info("foreign").key_type.startswith(f"{family}-")


def private_of(path):
    return serialization.load_pem_private_key(path.read_bytes(), None)


def test_a_classical_certificate_supplies_its_key_and_a_request_is_named(classical):
    private = private_of(classical["ecdsa-p256"])
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.datetime(2030, 1, 1)
    builder = x509.CertificateBuilder(name, name, private.public_key(), 1, day, day)
    expected = ok("getpub", "-k", classical["ecdsa-p256"], "-e", "raw").raw
    for form in (Encoding.PEM, Encoding.DER):
        assert (
            ok(*getpub(builder.sign(private, hashes.SHA256()).public_bytes(form))).raw == expected
        )
    request = x509.CertificateSigningRequestBuilder(name).sign(private, hashes.SHA256())
    fails(5, "CERTIFICATE REQUEST", *getpub(request.public_bytes(Encoding.PEM)))
    bundle = pkcs12.serialize_key_and_certificates(b"k", private, None, None, NoEncryption())
    fails(5, "PKCS#12", *getpub(bundle))


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (spki("2.16.840.1.101.3.4.3.18", bytes(1952)), "ML-DSA"),
        (pem("PRIVATE KEY", pkcs8("2.16.840.1.101.3.4.3.19", bytes(34))), "ML-DSA"),
        (spki("2.16.840.1.101.3.4.3.35", bytes(32)), "HashSLH-DSA"),
        (spki("1.3.6.1.4.1.25258.1.12.2.2", bytes(32)), "SPHINCS+"),
        (spki("1.3.101.113", bytes(57)), "Ed448"),
        (spki("1.2.3.4", bytes(9)), "the algorithm 1.2.3.4"),
        (pkcs8(HSS_OID, bytes(80)), "another tool's HSS private key"),
        (pkcs8("0.4.0.127.0.15.1.1.13.0", bytes(140)), "another tool's XMSS private key"),
        (pkcs8(SLH_128F_OID, bytes(63)), "not as the standard encodes it"),
        (pem("MCUBOOT LMS PRIVATE KEY", bytes(64)), "MCUBOOT LMS PRIVATE KEY"),
        (pem("OPENSSH PRIVATE KEY", bytes(64)), "OPENSSH PRIVATE KEY"),
        (b"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 me", "OpenSSH"),
        (b'{"kty": "EC", "x": "AA"}', "JSON Web Key"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsupported_file_is_named_and_not_called_damaged(data, name):
    assert "damaged" not in fails(5, name, *getpub(data)).err


@pytest.mark.parametrize("form", ["der", "pem", "wrapped", "encrypted"])
def test_an_slh_dsa_key_in_pkcs8_signs(slh_dsa, folder, monkeypatch, form):
    secret = slh_dsa.sec.digest()
    protection = {"passphrase": b"pw", "protection": "PBKDF2WithHMAC-SHA256AndAES256-CBC"}
    Path("s.key").write_bytes(
        {
            "der": pkcs8(SLH_128F_OID, secret),
            "pem": pem("PRIVATE KEY", pkcs8(SLH_128F_OID, secret)),
            "wrapped": pkcs8(SLH_128F_OID, octets(secret)),
            "encrypted": pem("ENCRYPTED PRIVATE KEY", pkcs8(SLH_128F_OID, secret, **protection)),
        }[form]
    )
    if form == "encrypted":
        monkeypatch.setenv("HBS_PASSPHRASE", "pw ")
        fails(5, "is wrong; it would be right without", "getpub", "-k", "s.key")
    monkeypatch.setenv("HBS_PASSPHRASE", "pw")
    assert ok("getpub", "-k", "s.key", "-e", "raw").raw == slh_dsa.pub.digest()
    ok("sign-file", "-k", "s.key", "app.bin", "sig")
    assert slh_dsa.pub.verify_pure(Path("app.bin").read_bytes(), Path("sig").read_bytes())
    ok("sign", "-k", "s.key", *IMAGE, "app.bin", "out.bin")
    ok("verify", "-k", "s.key", "out.bin")
    assert ok("audit", "--json", "-k", "s.key", "out.bin").json["keys"][0]["images"] == 1
    assert [path.name for path in folder.glob("s.key*")] == ["s.key"]


def test_a_pkcs8_key_whose_halves_disagree_does_not_sign(slh_dsa):
    Path("s.key").write_bytes(pkcs8(SLH_128F_OID, bytes(16) + slh_dsa.sec.digest()[16:]))
    fails(5, "does not belong", "sign-file", "-k", "s.key", "app.bin", "sig")


def hash_sigs(levels, size=64, between=b""):
    return ((7).to_bytes(8, "big") + between + levels.ljust(8, b"\xff") + os.urandom(48))[:size]


def test_a_bare_private_key_is_never_taken_for_a_public_one(slh_dsa):
    pair = ed25519.Ed25519PrivateKey.generate()
    for data, name in (
        (hash_sigs(b"\x54"), "hash-sigs"),
        (hash_sigs(b"\x64\x53" * 4), "hash-sigs"),
        (hash_sigs(b"\x54\x54", size=48), "hash-sigs"),
        (hash_sigs(b"\x74", between=os.urandom(16)), "hash-sigs"),
        (slh_dsa.sec.digest(), "slh-dsa-sha2-128f private key"),
        (pair.private_bytes_raw() + pair.public_key().public_bytes_raw(), "Ed25519 private key"),
    ):
        scheme = ["--scheme", f"slh-dsa-sha2-{4 * len(data)}s"]
        for words in (getpub(data), getpub(data, *scheme)):
            assert fails(5, name, *words).raw == b""
        fails(5, name, *getpub(data.hex().encode(), *scheme))
    public = os.urandom(64)
    assert ok(*getpub(public, "--scheme", "slh-dsa-sha2-256s")).raw == public


def test_a_scheme_that_contradicts_the_file_is_an_error(key, public, classical):
    ok("getpub", "-k", key, "-e", "lang-c", "-o", "a.c")
    ok("getpub", "-k", key, "-e", "der", "-o", "a.der")
    for path in (key, public, "a.c", "a.der"):
        for scheme in ("lms", "hss", "LMS_SHA256_M32_H5/LMOTS_SHA256_N32_W4", "hss-sha256-h5-w4"):
            ok("getpub", "-k", path, "--scheme", scheme)
        for scheme in ("xmss", "slh-dsa", "lms-sha256-h5-w8", "hss-sha256-h5-w4+h5-w4", "nonsense"):
            fails(5, scheme, "getpub", "-k", path, "--scheme", scheme)
    fails(5, "is ed25519", "getpub", "-k", classical["ed25519"], "--scheme", "lms")
    fails(5, "is xmss-", *getpub(spki("1.3.6.1.5.5.7.6.34", XMSS), "--scheme", "xmssmt"))
    fails(5, "128f", *getpub(spki(SLH_128F_OID, bytes(32)), "--scheme", "slh-dsa-sha2-128s"))
    # Among several keys, it is for the one that needs it.
    Path("xmss.raw").write_bytes(XMSS)
    ok(*SIGN, "-k", key, "app.bin", "out.bin")
    ok("verify", "-k", public, "-k", "xmss.raw", "--scheme", "xmss", "out.bin")


@pytest.fixture
def secrets(key, classical, slh_dsa):
    ok("split", "-k", key, "--leaves", 1, "-o", "reserve")
    ecdsa, rsa = private_of(classical["ecdsa-p256"]), private_of(classical["rsa-2048"])
    der = ecdsa.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    bare = Encoding.DER, PrivateFormat.TraditionalOpenSSL, NoEncryption()
    return [
        key.read_bytes(),
        key.read_text().encode("utf-16"),
        bytes(999) + key.read_bytes(),
        Path("reserve").read_bytes(),
        "é\n".encode() + pem("CERTIFICATE", bytes(2000)) + classical["ed25519"].read_bytes(),
        der,
        base64.b64encode(der),
        ok("getpriv", "-k", classical["ecdsa-p256"]).raw,
        ecdsa.private_bytes(*bare),
        rsa.private_bytes(*bare),
        pkcs8(SLH_128F_OID, slh_dsa.sec.digest()),
        hash_sigs(b"\x54"),
    ]


def test_a_private_key_enters_no_output_and_is_never_replaced(refused, key, classical, secrets):
    other = classical["ed25519"]
    for secret in secrets:
        Path("secret").write_bytes(secret)
        for signer in (key, other):
            sign = ["sign", "-k", signer, *IMAGE]
            refused(3, "private key", *sign, "--custom-tlv-file", 0xA0, "secret", "app.bin", "out")
            refused(3, "private key", *sign, "--pad-header", "--non-bootable", "secret", "out")
        fixed = ["--fix-sig", "secret", "--fix-sig-pubkey", other]
        refused(3, "private key", "sign", *fixed, *IMAGE, "app.bin", "out")
        refused(4, "private key", "getpub", "-k", key, "-o", "secret")
    options = hbs_sign.ImageOptions(
        version="1", header_size=0x200, slot_size=0x20000, custom_tlvs={0xA0: secrets[0]}
    )
    with pytest.raises(InputError, match="private key"):
        hbs_sign.image_digest(key, "app.bin", options)


def test_firmware_may_hold_a_tls_key(key, classical):
    Path("app.bin").write_bytes(Path("app.bin").read_bytes() + classical["ed25519"].read_bytes())
    ok(*SIGN, "-k", key, "app.bin", "out.bin")


@pytest.mark.skipif(not os.path.exists("/dev/stdin"), reason="needs /dev/stdin")
def test_a_key_in_a_pipe_is_recognised(key):
    for words, cause in (
        (["-k", key, "--pad-header", "/dev/stdin"], b"holds a private key"),
        (["-k", "/dev/stdin", "app.bin"], b"must be a regular file"),
    ):
        command = [*PROCESS, *map(str, [*SIGN, *words, "out.bin"])]
        assert cause in subprocess.run(command, input=key.read_bytes(), capture_output=True).stderr


@pytest.mark.parametrize("key_type", ["lms-sha256-h5-w1", "ed25519"])
def test_a_passphrase_that_only_looks_right_gets_a_hint(key_type):
    hbs_sign.generate_key("p.key", key_type, passphrase="café".encode())
    sign = [*SIGN, "-k", "p.key", "--passphrase-file", "given", "app.bin", "out.bin"]
    decomposed = unicodedata.normalize("NFD", "café")
    for given, hint in (
        (decomposed, "would be right in Unicode form NFC\n"),
        ("café \r\n", "would be right without the white space at its end"),
        (f"{decomposed}\t", "in Unicode form NFC and without the white space"),
    ):
        Path("given").write_bytes(given.encode())
        assert "caf" not in fails(5, hint, *sign).err
    Path("given").write_text("other")
    assert "would be" not in fails(5, "is wrong", *sign).err
