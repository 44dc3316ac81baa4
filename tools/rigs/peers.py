"""How to ask two other signers for our key types: pyhsslms, and Botan's command line."""

import subprocess

from hbs_sign.schemes import KeyType
from hbs_sign.schemes.lms import LmsType


def pyhsslms_codes(key_type: KeyType) -> list[bytes]:
    assert isinstance(key_type, LmsType)
    return [code.to_bytes(4, "big") for code in key_type.codes]


def botan_name(key_type: KeyType) -> str:
    family, *rest = key_type.name.upper().split("-")
    return f"{family}-{'_'.join(rest)}"


def botan(*arguments: object) -> bytes:
    command = ["botan", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout
