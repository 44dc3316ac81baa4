"""The address of a key in a PKCS#11 token: a URI of RFC 7512."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_to_bytes

from ..errors import UsageError
from ..support.address import KeyAddress

MODULE_VARIABLE = "HBS_PKCS11_MODULE"

#: The attributes that choose a token, with their names in CK_TOKEN_INFO.
TOKEN_FIELDS = {
    "token": "label",
    "manufacturer": "manufacturerID",
    "model": "model",
    "serial": "serialNumber",
}
_PATH = (
    *TOKEN_FIELDS,
    *("slot-id", "slot-description", "slot-manufacturer"),
    *("library-description", "library-manufacturer", "library-version"),
    *("object", "id", "type"),
)
_QUERY = ("module-path", "pin-source", "x-keygen")


@dataclass(frozen=True)
class TokenUri:
    module: str
    #: What the library, the slot and the token must match, by the URI's names.
    place: dict[str, str]
    label: str | None
    id: bytes | None
    pin_file: Path | None
    #: Whether the token takes a new key's type in the mechanism, against the standard.
    type_in_mechanism: bool

    @classmethod
    def parse(cls, address: KeyAddress) -> TokenUri:
        path, _, query = address.text.partition(":")[2].partition("?")
        given = _attributes(path, ";", _PATH) | _attributes(query, "&", _QUERY)
        identifier = given.pop("id", None)
        try:
            text = {name: value.decode() for name, value in given.items()}
        except UnicodeError:
            raise UsageError("in a pkcs11: address, only the id may be other than UTF-8") from None
        label, source = text.pop("object", None), text.pop("pin-source", None)
        module = text.pop("module-path", None) or os.environ.get(MODULE_VARIABLE)
        keygen = text.pop("x-keygen", None)
        if not module:
            raise UsageError(
                f"name the token's library with ?module-path=FILE or {MODULE_VARIABLE}"
            )
        if not (label or identifier):
            raise UsageError("a pkcs11: address names its key with object=LABEL or id=ID")
        if text.pop("type", "private") not in ("private", "public"):
            raise UsageError("in a pkcs11: address, the type is private or public")
        if keygen not in (None, "mechanism"):
            raise UsageError("in a pkcs11: address, x-keygen can only be mechanism")
        if source is not None and (not source or source.startswith("|")):
            raise UsageError("in a pkcs11: address, pin-source names a file")
        pin_file = Path(re.sub(r"^file:(//(?=/))?", "", source)) if source else None
        return cls(module, text, label or None, identifier or None, pin_file, bool(keygen))


def _attributes(text: str, separator: str, known: tuple[str, ...]) -> dict[str, bytes]:
    """An unknown attribute is refused, since ignoring it could choose another key."""
    found = {}
    for part in filter(None, text.split(separator)):
        name, equals, value = part.partition("=")
        if name not in known or not equals or name in found:
            where = "before" if separator == ";" else "after"
            raise UsageError(
                f"{where} its ?, a pkcs11: address takes each of these once, as NAME=VALUE with "
                f"{separator} between them: {', '.join(known)}"
            )
        if re.search("%(?![0-9A-Fa-f]{2})", value):
            raise UsageError(f"in a pkcs11: address, the {name} has a % without two hex digits")
        found[name] = unquote_to_bytes(value)
    return found
