"""Other tools' files: the private keys that can sign here, and names for what cannot be used."""

from __future__ import annotations

import contextlib
import re

from ..schemes import PublicKey, generate, standard_types
from ..schemes.keytype import StatelessType
from ..schemes.registry import BY_OID
from ..support import asn1
from ..support.inputs import as_text, decode_base64, pem_blocks, unspell
from ..support.key_material import is_hash_sigs_key, is_our_private_key
from ..support.wording import option

_CLASSICAL_OIDS = ("1.2.840.113549.1.1.1", "1.2.840.10045.2.1", "1.3.101.110", "1.3.101.112")
_BOTAN_HSS_PRIVATE = "1.3.6.1.4.1.25258.1.13"
_NIST_SIGNATURES, _NIST_KEMS = r"2\.16\.840\.1\.101\.3\.4\.3", r"2\.16\.840\.1\.101\.3\.4\.4"
_UNSUPPORTED = {
    rf"{_NIST_SIGNATURES}\.(17|18|19|32|33|34)": "ML-DSA",
    rf"{_NIST_SIGNATURES}\.(3[5-9]|4[0-6])": "HashSLH-DSA, the pre-hashed variant",
    rf"{_NIST_KEMS}\.[123]": "ML-KEM",
    r"1\.3\.101\.111": "X448",
    r"1\.3\.101\.113": "Ed448",
    r"1\.2\.840\.10040\.4\.1": "DSA",
    r"1\.3\.6\.1\.4\.1\.(25258\.1\.12|22554\.2\.5)\..*": "SPHINCS+ from before FIPS 205",
    r"1\.3\.6\.1\.4\.1\.25258\.1\.5": "a draft of XMSS from before RFC 8391",
    r"1\.3\.6\.1\.4\.1\.22554\.2\.[23]": "XMSS or XMSS^MT in Bouncy Castle's own encoding",
}
_STANDARD_LABEL = re.compile(
    r"((RSA|EC|ENCRYPTED) )?(PUBLIC|PRIVATE) KEY|CERTIFICATE|EC PARAMETERS"
)
_TEXT_FORMS = {
    r"(ssh|ecdsa-sha2)-\S+ AAAA": "an OpenSSH key; convert it with ssh-keygen",
    r'(?s)\{.*"kty"': "a JSON Web Key; convert it to PEM",
    r"SQLite format 3\0": "a database, such as a key's ledger",
    r"HBSCACHE": "a key's cache",
}


def binary_of(data: bytes) -> bytes:
    """The DER in a file: that of its private key, if it has several PEM blocks."""
    with contextlib.suppress(ValueError):
        if blocks := pem_blocks(as_text(data)):
            return decode_base64(min(blocks, key=lambda block: "PRIVATE" not in block[0])[1])
    return unspell(data)


def stateless_private_key(data: bytes) -> tuple[PublicKey, bytes] | None:
    """The public key and the secret in a PKCS#8 file of a scheme that has no state to share."""
    info = asn1.private_key_info(binary_of(data))
    key_type = standard_types().get(BY_OID.get(info.oid, "")) if info else None
    if info is None or not isinstance(key_type, StatelessType):
        return None
    halves = key_type.split_private(info.key) or key_type.split_private(
        asn1.octet_string(info.key) or b""
    )
    return halves and (PublicKey(key_type, halves[1]), halves[0])


def decrypt(data: bytes, passphrase: bytes) -> bytes | None:
    """The plain form of an encrypted PKCS#8 file, whatever the key's algorithm."""
    from Cryptodome.IO import PKCS8

    try:
        oid, key, _ = PKCS8.unwrap(binary_of(data), passphrase)
    except (ValueError, TypeError, IndexError):
        return None
    return PKCS8.wrap(key, oid, key_params=None)


def bare_private_key(raw: bytes) -> str | None:
    """What private key these bytes are. Some have the very size of a public one."""
    if is_hash_sigs_key(raw, or_alike=True):
        return _stateful("a private key of cisco/hash-sigs")
    for key_type in standard_types().values():
        if not isinstance(key_type, StatelessType):
            continue
        if (halves := key_type.split_private(raw)) and generate(key_type, halves[0]).raw == halves[
            1
        ]:
            return f"a raw {key_type} private key; give it as PKCS#8, or give its public key"
    if len(raw) == 64:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        if (
            Ed25519PrivateKey.from_private_bytes(raw[:32]).public_key().public_bytes_raw()
            == raw[32:]
        ):
            return "a raw Ed25519 private key; give it as PKCS#8"
    return None


def describe(data: bytes) -> str | None:
    """What a file is that could not be used as a key, if it is recognised."""
    if is_our_private_key(data):
        return "one of sign-tool's private files; a key must be a regular file, beside its ledger"
    binary, text = binary_of(data), as_text(data)
    private = asn1.private_key_info(binary)
    if (info := private or asn1.public_key_info(binary)) and info.oid not in _CLASSICAL_OIDS:
        return _describe_algorithm(info.oid, private is not None)
    if asn1.is_pkcs12(binary):
        return "a PKCS#12 container; take the key out with `openssl pkcs12`"
    with contextlib.suppress(ValueError):
        for label, _ in pem_blocks(text):
            if not _STANDARD_LABEL.fullmatch(label) and not label.endswith(" PUBLIC KEY"):
                return f"a PEM block of the kind {label}, which is not supported as a key"
    if data.startswith(b"\x3d\xb8\xf3\x96"):
        return "an MCUboot image, not a key"
    return next((name for form, name in _TEXT_FORMS.items() if re.match(form, text.lstrip())), None)


def _describe_algorithm(oid: str, private: bool) -> str | None:
    ours = "hss" if oid == _BOTAN_HSS_PRIVATE else BY_OID.get(oid)
    if ours in standard_types():
        return f"a {ours} private key, but not as the standard encodes it" if private else None
    if ours:
        return _stateful(f"another tool's {ours.upper()} private key") if private else None
    names = (name for pattern, name in _UNSUPPORTED.items() if re.fullmatch(pattern, oid))
    return f"a key for {next(names, f'the algorithm {oid}')}, which is not supported"


def _stateful(what: str) -> str:
    return (
        f"{what}, and only that tool knows which leaves are spent; give its public key, and have "
        f"it sign through {option('--signer-command')}"
    )
