"""Implementations that we did not write: pyhsslms, Botan's command line, and slh-dsa."""

import base64
import shutil

import pyhsslms
import pytest
import slhdsa

from hbs_sign.schemes import PublicKey
from tools.rigs.peers import botan, botan_name

needs_botan = pytest.mark.skipif(not shutil.which("botan"), reason="Botan is not installed")

_BOTAN_XMSS_OID = bytes.fromhex("060904007f000f01010d00")


def pyhsslms_accepts(public, message, signature):
    kind = pyhsslms.HssPublicKey if public.type.family == "hss" else pyhsslms.LmsPublicKey
    return kind.deserialize(public.raw).verify(message, signature)


def slh_dsa_parameters(key_type):
    return getattr(slhdsa, key_type.name.removeprefix("slh-dsa-").replace("-", "_"))


def _der(tag, body):
    return bytes([tag, len(body)] if len(body) < 128 else [tag, 0x81, len(body)]) + body


def botan_accepts(folder, public, message, signature):
    key = _der(0x30, _der(0x30, _BOTAN_XMSS_OID) + _der(3, b"\0" + _der(4, public.raw)))
    files = {"public.der": key, "message": message, "signature": base64.b64encode(signature)}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    verdict = botan("verify", *(folder / name for name in files)).strip()
    return {b"Signature is valid": True, b"Signature is invalid": False}[verdict]


class BotanKey:
    """A new XMSS key of Botan's, which ends with its public key, its index and two seeds."""

    def __init__(self, folder, key_type):
        self._folder = folder
        der = botan("keygen", "--algo=XMSS", f"--params={botan_name(key_type)}", "--der-out")
        # Botan 3 adds a byte that says how the chains derive from the seeds.
        tail = 2 * key_type.n + (not botan("version").startswith(b"2."))
        self._head, self._seeds = der[: -4 - tail], der[-tail:]
        self.public = PublicKey(key_type, self._head[-key_type.public_key_size :])

    def sign(self, leaf, message):
        key, text = self._folder / "private.pem", self._folder / "message"
        body = base64.encodebytes(self._head + leaf.to_bytes(4, "big") + self._seeds).decode()
        key.write_text("-----BEGIN {0}-----\n{1}-----END {0}-----\n".format("PRIVATE KEY", body))
        text.write_bytes(message)
        return base64.b64decode(botan("sign", key, text))
