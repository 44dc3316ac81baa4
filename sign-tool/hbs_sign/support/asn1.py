"""The ASN.1 around keys and signatures.

`cryptography` cannot be used for these: it refuses a key whose algorithm it does not know. Each
reader returns None for anything but its own structure, whole and with nothing after it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from pyasn1.codec.ber import decoder
from pyasn1.codec.der import encoder
from pyasn1.error import PyAsn1Error
from pyasn1.type import univ
from pyasn1.type.namedtype import NamedType, NamedTypes, OptionalNamedType

_MOST_FIELDS = 16
_CERTIFICATE_VERSION = b"\xa0"
_FIELDS_BEFORE_KEY = 5  # serial number, signature algorithm, issuer, validity, subject

_PASSWORD_SCHEMES = ("1.2.840.113549.1.5.", "1.2.840.113549.1.12.")  # PKCS#5 and PKCS#12
_PKCS7_DATA = "1.2.840.113549.1.7.1"

_ALGORITHM = univ.Sequence(
    componentType=NamedTypes(
        NamedType("oid", univ.ObjectIdentifier()), OptionalNamedType("parameters", univ.Any())
    )
)
_PUBLIC_KEY_INFO = univ.Sequence(
    componentType=NamedTypes(NamedType("algorithm", _ALGORITHM), NamedType("key", univ.BitString()))
)


class _Fields(univ.SequenceOf):  # type: ignore[misc]
    """A SEQUENCE no longer than any that we read. pyasn1 takes a minute over a MiB of NULLs."""

    def setComponentByPosition(self, position: int, *rest: Any, **options: Any) -> Any:
        if position >= _MOST_FIELDS:
            raise PyAsn1Error("too many fields")
        return super().setComponentByPosition(position, *rest, **options)


class KeyInfo(NamedTuple):
    oid: str
    key: bytes


def elements(data: bytes) -> list[bytes] | None:
    """The encoding of each element of a SEQUENCE."""
    found = _decode(data, _Fields(univ.Any()))
    return None if found is None else [bytes(element) for element in found]


def integer(data: bytes) -> int | None:
    found = _decode(data, univ.Integer())
    return None if found is None else int(found)


def octet_string(data: bytes) -> bytes | None:
    found = _decode(data, univ.OctetString())
    return None if found is None else bytes(found)


def bit_string(data: bytes) -> bytes | None:
    """The content of a BIT STRING of whole bytes."""
    found = _decode(data, univ.BitString())
    return None if found is None or len(found) % 8 else bytes(found.asOctets())


def algorithm(data: bytes) -> str | None:
    """The OID of an AlgorithmIdentifier."""
    fields = elements(data)
    found = _decode(fields[0], univ.ObjectIdentifier()) if fields else None
    return None if found is None else str(found)


def public_key_info(data: bytes) -> KeyInfo | None:
    """The key in a SubjectPublicKeyInfo, or in an X.509 certificate."""
    fields = elements(subject_key(data) or data) or []
    if len(fields) != 2:
        return None
    oid, key = algorithm(fields[0]), bit_string(fields[1])
    return None if oid is None or key is None else KeyInfo(oid, key)


def private_key_info(data: bytes) -> KeyInfo | None:
    """The key in a PKCS#8 structure that is not encrypted."""
    fields = elements(data) or []
    if len(fields) < 3 or integer(fields[0]) not in (0, 1):
        return None
    oid, key = algorithm(fields[1]), octet_string(fields[2])
    return None if oid is None or key is None else KeyInfo(oid, key)


def is_encrypted_private_key(data: bytes) -> bool:
    fields = elements(data) or []
    return len(fields) == 2 and (algorithm(fields[0]) or "").startswith(_PASSWORD_SCHEMES)


def is_private_key(data: bytes) -> bool:
    """Whether this is PKCS#8, PKCS#12, SEC 1's key for a curve or PKCS#1's for RSA."""
    if private_key_info(data) or is_encrypted_private_key(data) or is_pkcs12(data):
        return True
    first, *rest = elements(data) or [b""]
    if integer(first) == 1 and rest:
        return octet_string(rest[0]) is not None
    return integer(first) == 0 and len(rest) == 8 and None not in map(integer, rest)


def is_pkcs12(data: bytes) -> bool:
    fields = elements(data) or []
    return len(fields) > 1 and integer(fields[0]) == 3 and algorithm(fields[1]) == _PKCS7_DATA


def encode_public_key_info(oid: str, key: bytes) -> bytes:
    info = _PUBLIC_KEY_INFO.clone()
    info["algorithm"]["oid"] = oid
    info["key"] = univ.BitString.fromOctetString(key)
    return bytes(encoder.encode(info))


def subject_key(certificate: bytes) -> bytes | None:
    """The SubjectPublicKeyInfo of an X.509 certificate."""
    parts = elements(certificate) or []
    signed = elements(parts[0]) if len(parts) == 3 else None
    fields = [field for field in signed or [] if not field.startswith(_CERTIFICATE_VERSION)]
    return fields[_FIELDS_BEFORE_KEY] if len(fields) > _FIELDS_BEFORE_KEY else None


def _decode(data: bytes, structure: Any) -> Any:
    try:
        value, rest = decoder.decode(data, asn1Spec=structure)
    # Hostile lengths and nesting come out of pyasn1 as Python's own errors.
    except (PyAsn1Error, ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return None
    return None if rest or not value.isValue else value
