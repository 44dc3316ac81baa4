"""The schemes, and finding a key type among them by its name, a key or a signature."""

from __future__ import annotations

import re
from functools import cache

from ..errors import UsageError
from .keytype import KeyType
from .lms import HssType, LmsType
from .slh_dsa import SlhDsaType
from .xmss import XmssMtType, XmssType

SCHEMES: tuple[type[KeyType], ...] = (LmsType, HssType, XmssType, XmssMtType, SlhDsaType)

BY_FAMILY = {scheme.family: scheme for scheme in SCHEMES}
BY_TLV = {scheme.scheme: scheme for scheme in SCHEMES}
#: The family or the type that each OID names.
BY_OID = {oid: name for scheme in SCHEMES for oid, name in scheme.oids().items()}

_EXAMPLES = "lms-sha256-h15-w4, xmss-sha2-10-256, xmssmt-sha2-20-2-256 or slh-dsa-sha2-128s"


@cache
def standard_types() -> dict[str, KeyType]:
    """Every type by name, except the HSS ones, which are any stack of LMS levels."""
    return {name: one for scheme in SCHEMES for name, one in scheme.standard().items()}


def parse_type(text: str) -> KeyType:
    """Return the type that `text` names, in our spelling or the standard's, or raise UsageError."""
    name = re.sub("[_/]", "-", text.strip().lower())
    for scheme in SCHEMES:
        if key_type := scheme.parse(name):
            return key_type
    meant = [family for family in BY_FAMILY if name.startswith(family.partition("-")[0])]
    forms = BY_FAMILY[max(meant, key=len)].name_forms if meant else _EXAMPLES
    raise UsageError(f"unknown key type {text!r}; types read {forms}")


def types_of_key(raw: bytes) -> list[KeyType]:
    """Every type that a raw public key could have."""
    return [key_type for scheme in SCHEMES for key_type in scheme.of_key(raw)]


def types_of_signature(scheme: int, signature: bytes) -> list[KeyType]:
    """The types that fit a signature in a TLV of type `scheme`."""
    return BY_TLV[scheme].of_signature(signature)


DEFAULT_TYPE = parse_type("lms-sha256-h15-w4")
