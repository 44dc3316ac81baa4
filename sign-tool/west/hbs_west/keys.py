"""Public keys, in the bytes that a bootloader holds them in."""

from __future__ import annotations

import functools
import os
import re
import subprocess
import sys
from dataclasses import dataclass

SIGN_TOOL = [sys.executable, "-m", "hbs_sign"]
# How imgtool names the array of each kind of key that it knows.
CLASSICAL_ARRAY = re.compile(r"(rsa|ecdsa|ed25519|x25519)\w*_pub_key")


@dataclass(frozen=True)
class Key:
    #: What the user or the build called it.
    name: str
    is_classical: bool
    public: bytes


def c_arrays(source: str) -> dict[str, bytes]:
    """The byte arrays in the C that imgtool or sign-tool generated."""
    arrays = re.findall(r"(\w+)\[\] = \{([\s,0-9a-fx]+)\}", source)
    return {name: bytes.fromhex("".join(re.findall(r"0x(..)", body))) for name, body in arrays}


@functools.cache
def read_key(name: str, options: tuple[str, ...] = (), passphrase_file: str | None = None) -> Key:
    """`options` go to `sign-tool getpub`, which reports whatever is wrong with the key."""
    command = [*SIGN_TOOL, "getpub", f"--key={name}", "--encoding=lang-c", *options]
    # As an option, it would earn a warning for each key that it is not meant for.
    env = {**os.environ, "HBS_PASSPHRASE_FILE": passphrase_file} if passphrase_file else None
    source = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=env).stdout
    array, public = next(iter(c_arrays(source).items()))
    return Key(name, bool(CLASSICAL_ARRAY.fullmatch(array)), public)


def is_public(name: str) -> bool:
    """False for a key that is protected or cannot be read, which signing then deals with."""
    command = [*SIGN_TOOL, "keyinfo", f"--key={name}", "--require=public"]
    return subprocess.run(command, capture_output=True).returncode == 0
