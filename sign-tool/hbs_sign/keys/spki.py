"""Hash-based public keys as SubjectPublicKeyInfo (RFC 9708, RFC 9802, RFC 9909)."""

from __future__ import annotations

from ..schemes import standard_types
from ..support import der

# The content octets of each algorithm's OID, by the name that selects its raw keys.
_OIDS = {
    "hss": bytes.fromhex("2a864886f70d0109100311"),  # 1.2.840.113549.1.9.16.3.17
    "xmss": bytes.fromhex("2b06010505070622"),  # 1.3.6.1.5.5.7.6.34
    "xmssmt": bytes.fromhex("2b06010505070623"),  # 1.3.6.1.5.5.7.6.35
    **{
        name: bytes.fromhex("6086480165030403") + (kind.parameters or b"")
        for name, kind in standard_types().items()
        if kind.family == "slh-dsa"
    },
}
_ALGORITHMS = {der.encode(der.OBJECT_IDENTIFIER, oid): name for name, oid in _OIDS.items()}
_NO_UNUSED_BITS = b"\x00"
_CERTIFICATE_VERSION = 0xA0
_FIELDS_BEFORE_KEY = 5  # serial number, signature algorithm, issuer, validity, subject


def encode(algorithm: str, raw: bytes) -> bytes:
    identifier = der.encode(der.SEQUENCE, der.encode(der.OBJECT_IDENTIFIER, _OIDS[algorithm]))
    return der.encode(der.SEQUENCE, identifier + der.encode(der.BIT_STRING, _NO_UNUSED_BITS + raw))


def decode(data: bytes) -> tuple[str, bytes] | None:
    """The algorithm and the raw key in a SubjectPublicKeyInfo or in an X.509 certificate.

    Returns None for anything else, and for a key that is not hash-based.
    """
    fields = der.split(der.unwrap(der.SEQUENCE, data) or b"")
    if [tag for tag, _ in fields] == [der.SEQUENCE, der.SEQUENCE, der.BIT_STRING]:
        fields = _subject_key(fields[0][1])
    if [tag for tag, _ in fields] != [der.SEQUENCE, der.BIT_STRING]:
        return None
    (_, identifier), (_, bits) = fields
    if identifier not in _ALGORITHMS or not bits.startswith(_NO_UNUSED_BITS):
        return None
    return _ALGORITHMS[identifier], bits[1:]


def _subject_key(to_be_signed: bytes) -> list[tuple[int, bytes]]:
    fields = [field for tag, field in der.split(to_be_signed) if tag != _CERTIFICATE_VERSION]
    return der.split(fields[_FIELDS_BEFORE_KEY]) if len(fields) > _FIELDS_BEFORE_KEY else []
