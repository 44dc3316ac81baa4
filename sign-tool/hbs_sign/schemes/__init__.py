"""The mathematics of LMS, HSS, XMSS, XMSS^MT and SLH-DSA. Knows no ledger and no key file."""

from .keytype import KeyType, standard_types
from .names import DEFAULT_TYPE, parse_type
from .private import PrivateKey, channel_leaves, generate
from .public import PublicKey
from .tuning import Progress, Signature, Tuning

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
]
