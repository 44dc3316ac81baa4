"""The mathematics of LMS, HSS, XMSS, XMSS^MT and SLH-DSA. Knows no ledger and no key file."""

from importlib import import_module
from typing import TYPE_CHECKING

from .keytype import KeyType
from .lms import channel_leaves
from .public import PublicKey
from .registry import DEFAULT_TYPE, parse_type, standard_types, types_of_signature
from .tuning import Progress, Signature, Tuning

if TYPE_CHECKING:
    from .private import PrivateKey, generate
else:

    def __getattr__(name):
        # Whoever only reads or verifies an image loads nothing that holds a private key.
        if name in ("PrivateKey", "generate"):
            return getattr(import_module(f"{__name__}.private"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "DEFAULT_TYPE",
    "KeyType",
    "PrivateKey",
    "Progress",
    "PublicKey",
    "Signature",
    "Tuning",
    "channel_leaves",
    "generate",
    "parse_type",
    "standard_types",
    "types_of_signature",
]
