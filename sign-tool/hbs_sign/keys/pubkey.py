"""Hash-based public keys in and out: raw, C, Rust, and SubjectPublicKeyInfo as PEM or DER."""

from __future__ import annotations

import base64
import os
import re
from pathlib import Path

from ..errors import KeyFileError, SignToolError
from ..schemes import PublicKey
from ..schemes.registry import SCHEMES
from ..support.inputs import as_text, decode_base64, decode_digits, pem_blocks, read_limited
from . import keyfile

ENCODINGS = ("lang-c", "lang-rust", "pem", "der", "raw")

_TYPE_LINE = re.compile(r"^[ \t/*]*Type: *([\w+?/-]+)", re.MULTILINE | re.ASCII)
_ARRAY = re.compile(r"=\s*(?:\{|&\[)([\s,0-9a-fA-FxX]+)[\]}]")


def load_public(path: str | os.PathLike[str], scheme: str | None = None) -> PublicKey:
    """Read the public key from a private key file, which needs no passphrase, or a public one.

    `scheme` is a family or a full type name, for a raw key that does not tell by itself.
    """
    path = Path(path)
    if keyfile.is_key_file(path):
        return keyfile.read_public(path)
    key = decode_public(read_limited(path, error=KeyFileError), path, scheme)
    if key is None:
        raise KeyFileError(f"{path} is not a hash-based key")
    return key


def decode_public(data: bytes, path: object, scheme: str | None = None) -> PublicKey | None:
    """The hash-based public key in a file's bytes, or None if they hold another kind of key."""
    try:
        return _decode(data, scheme)
    except (ValueError, SignToolError) as error:
        raise KeyFileError(f"cannot use {path} as a key: {error}") from None


def unspell(data: bytes) -> bytes:
    """The bytes that a C or Rust array, hexadecimal or base64 spells; else `data` itself."""
    text = as_text(data)
    if array := _ARRAY.search(text):
        return bytes.fromhex(re.sub(r"0[xX]|,", " ", array[1]))
    return decode_digits(text) or data


def _decode(data: bytes, scheme: str | None) -> PublicKey | None:
    from ..support import asn1  # signing with a key file never needs it, and must start quickly

    text = as_text(data)
    if not text.strip():
        raise ValueError("it is empty")
    blocks = pem_blocks(text)
    if any("PRIVATE" in label for label, _ in blocks):
        return None
    if len(blocks) > 1:
        raise ValueError("it holds more than one PEM block")
    binary = decode_base64(blocks[0][1]) if blocks else unspell(data)
    if stated := _TYPE_LINE.search(text):
        scheme = stated[1]
    named = (scheme or "").lower()
    if (info := asn1.public_key_info(binary)) and (algorithm := _algorithms().get(info.oid)):
        key = PublicKey.from_raw(info.key, algorithm)
        if not key.type.named_by_key and named.startswith(f"{algorithm}-"):
            return PublicKey.from_raw(info.key, scheme)
        return key.unframed()
    if blocks or _is_structure(binary):
        return None
    for each in SCHEMES:
        if named.startswith(each.family):
            binary = binary.removeprefix(each.key_frame)
    key = PublicKey.from_raw(binary, scheme)
    return key if scheme else key.unframed()


def _algorithms() -> dict[str, str]:
    return {oid: name for scheme in SCHEMES for oid, name in scheme.oids().items()}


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
