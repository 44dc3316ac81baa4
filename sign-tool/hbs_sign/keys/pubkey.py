"""Hash-based public keys in and out: raw, C, Rust, and SubjectPublicKeyInfo as PEM or DER."""

from __future__ import annotations

import base64
import re

from ..errors import KeyFileError, SignToolError
from ..schemes import PublicKey
from ..schemes.registry import BY_FAMILY, BY_OID, SCHEMES, parse_type, types_of_key
from ..support.inputs import as_text, decode_base64, pem_blocks, unspell

ENCODINGS = ("lang-c", "lang-rust", "pem", "der", "raw")

# A PEM block that holds the raw key, as MCUboot's proposed LMS support writes it.
_RAW_LABEL = re.compile(r"(?:\w+ )?(LMS|HSS|XMSS(?:-?MT)?) PUBLIC KEY")
_TYPE_LINE = re.compile(r"^[ \t/*]*Type: *([\w+?/-]+)", re.MULTILINE | re.ASCII)


def decode_public(data: bytes, path: object, scheme: str | None = None) -> PublicKey | None:
    """The hash-based public key in a file's bytes, or None if they hold another kind of key."""
    try:
        return _decode(data, scheme)
    except (ValueError, SignToolError) as error:
        raise KeyFileError(f"cannot use {path} as a key: {error}") from None


def contradicts(scheme: str, key: PublicKey) -> bool:
    """Whether a family or a type, as the user named it, rules out this key."""
    key_type = key.unframed().type
    if family := BY_FAMILY.get(scheme.strip().lower().replace("^", "")):
        return family.family != key_type.family and key_type.oid not in family.oids()
    named = parse_type(scheme).simplest
    known = zip(named.known_levels, key_type.known_levels, strict=False)
    shapes = {(each.family, each.hash, each.depth) for each in (named, key_type)}
    return len(shapes) > 1 or any(one != other for one, other in known)


def _decode(data: bytes, scheme: str | None) -> PublicKey | None:
    from ..support import asn1  # signing with a key file never needs these, and must start quickly
    from . import foreign

    text = as_text(data)
    if not text.strip():
        raise ValueError("it is empty")
    blocks = pem_blocks(text)
    if any("PRIVATE" in label for label, _ in blocks) or foreign.describe(data):
        return None
    if len(blocks) > 1:
        raise ValueError("it holds more than one PEM block")
    label, binary = (blocks[0][0], decode_base64(blocks[0][1])) if blocks else ("", unspell(data))
    if stated := _TYPE_LINE.search(text):
        scheme = stated[1]
    if (info := asn1.public_key_info(binary)) and info.oid in BY_OID:
        return _certified(BY_OID[info.oid], _unwrapped(info.key), scheme)
    labelled = _RAW_LABEL.fullmatch(label)
    if (label and not labelled) or _is_structure(binary):
        return None
    binary = _unwrapped(binary)
    coded = any(key_type.public_key_header for key_type in types_of_key(binary))
    if not (coded or stated) and (private := foreign.bare_private_key(binary)):
        raise ValueError(f"it is {private}")
    if labelled and not scheme and labelled[1].startswith("XMSS"):  # the bytes could be either
        scheme = labelled[1].replace("-", "")
    for each in SCHEMES:
        if (scheme or "").lower().startswith(each.family):
            binary = binary.removeprefix(each.key_frame)
    key = PublicKey.from_raw(binary, scheme)
    return key if scheme else key.unframed()


def _certified(algorithm: str, raw: bytes, scheme: str | None) -> PublicKey:
    """The key in a SubjectPublicKeyInfo. `scheme` may add what the OID leaves open."""
    # Some tools leave the frame off a key that goes under another scheme's OID.
    for found in types_of_key(raw):
        if found.key_frame and BY_OID[found.oid] == algorithm:
            return PublicKey(found, raw)
    key = PublicKey.from_raw(raw, algorithm)
    is_type = (scheme or "").lower().startswith(f"{algorithm}-")
    if scheme and is_type and not key.type.named_by_key and not contradicts(scheme, key):
        return PublicKey.from_raw(raw, scheme)
    return key.unframed()


def _unwrapped(raw: bytes) -> bytes:
    """Botan, older Bouncy Castle and some HSMs put the key in an OCTET STRING."""
    from ..support import asn1

    inner = asn1.octet_string(raw)
    return inner if inner and types_of_key(inner) else raw


def _is_structure(binary: bytes) -> bool:
    """Whether this starts as the DER of a classical key does, and a raw key all but never."""
    from ..support import asn1

    first, *rest = asn1.elements(binary) or [b""]
    return bool(rest) and (asn1.integer(first) is not None or asn1.elements(first) is not None)


def encode_public(key: PublicKey, encoding: str, name_suffix: str = "") -> bytes:
    """The key in one of ENCODINGS. `name_suffix` extends the symbol in C and Rust."""
    if encoding == "raw":
        return key.raw
    if encoding == "der":
        return _to_spki(key)
    if encoding == "pem":
        return _to_pem(key)
    symbol = _symbol(key, f"pub_key{name_suffix}")
    return f"/* Type: {key.type.name} */\n".encode() + _to_source(key.raw, encoding, symbol)


def encode_public_hash(key: PublicKey, encoding: str, name_suffix: str = "") -> bytes:
    """The key hash that images carry, as `raw` or `lang-c`."""
    if encoding == "raw":
        return key.hash
    return _to_source(key.hash, encoding, _symbol(key, f"pub_key_hash{name_suffix}"))


def _symbol(key: PublicKey, ending: str) -> str:
    return f"{key.type.family.replace('-', '_')}_{ending}"


def _to_spki(key: PublicKey) -> bytes:
    from ..support import asn1

    return asn1.encode_public_key_info(key.type.oid, key.framed)


def _to_pem(key: PublicKey) -> bytes:
    body = base64.b64encode(_to_spki(key)).decode()
    lines = [] if key.type.named_by_key else [f"Type: {key.type.name}"]
    lines.append("-----BEGIN PUBLIC KEY-----")
    lines += [body[start : start + 64] for start in range(0, len(body), 64)]
    lines.append("-----END PUBLIC KEY-----\n")
    return "\n".join(lines).encode()


def _to_source(data: bytes, encoding: str, symbol: str) -> bytes:
    rows = "".join(
        "    " + " ".join(f"0x{byte:02x}," for byte in data[start : start + 8]) + "\n"
        for start in range(0, len(data), 8)
    )
    if encoding == "lang-rust":
        return f"static {symbol.upper()}: &[u8] = &[\n{rows}];\n".encode()
    return (
        f"const unsigned char {symbol}[] = {{\n{rows}}};\n"
        f"const unsigned int {symbol}_len = {len(data)};\n"
    ).encode()
