"""The public vectors as the C verifier takes them."""

from dataclasses import dataclass

from hbs_sign.schemes import parse_type

FILES = [
    f"{scheme}-{kind}"
    for scheme in ("lms", "hss", "xmss", "xmssmt", "slh-dsa")
    for kind in ("verify", "sign")
]
SCHEMES = {"lms": 0x0026, "hss": 0x48A1, "xmss": 0x48A2, "xmssmt": 0x48A3, "slh-dsa": 0x48A4}


@dataclass(frozen=True)
class RawKey:
    """A struct hbs_key that need not be well formed."""

    scheme: int
    raw: bytes
    parameters: bytes | None = None


@dataclass(frozen=True)
class Case:
    key: RawKey
    message: bytes
    signature: bytes
    valid: bool
    internal: bool  # only SLH-DSA's internal interface can verify it


def case_of(record):
    message = bytes.fromhex(record["message"])
    context = bytes.fromhex(record.get("context", ""))
    if context:
        message = bytes([0, len(context)]) + context + message
    stateless = record["scheme"] == "slh-dsa"
    parameters = parse_type(record["params"]).parameters if stateless else None
    return Case(
        RawKey(SCHEMES[record["scheme"]], bytes.fromhex(record["public_key"]), parameters),
        message,
        bytes.fromhex(record["signature"]),
        record.get("valid", True),
        bool(context) or record.get("interface") == "internal",
    )
