"""The published key generation and signing vectors."""

import pytest

from hbs_sign.keys.cachefile import CacheFile
from hbs_sign.schemes import PrivateKey, PublicKey, Tuning, generate, parse_type, slh_dsa
from hbs_sign.schemes.private import _quiet
from hbs_sign.support.message import Message
from tests.support import vectors

STATEFUL = ("lms", "hss", "xmss", "xmssmt")
#: A case that takes more SHA-256 blocks' worth of work than this needs --tall.
MAX_WORK = 12_000_000


def type_of(record):
    return parse_type(("hss-" if record["scheme"] == "hss" else "") + record["params"])


def secret_of(record):
    fields = ("seed", "i", "sk_seed", "sk_prf", "pub_seed", "pk_seed")
    return b"".join(bytes.fromhex(record.get(field, "")) for field in fields)


def work(record):
    key_type = type_of(record)
    levels = key_type.levels if "signature" in record else key_type.levels[:1]
    steps = sum(level.ots.chains << level.ots.bits << level.height for level in levels)
    per_step = 4 if key_type.family.startswith("xmss") else 1
    return steps * per_step * (1 if key_type.hash.function == "sha256" else 5)


def cases(*names):
    found = vectors.cases(*names)
    return [
        pytest.param(*case.values, id=case.id, marks=pytest.mark.tall)
        if case.values[0] and type_of(case.values[0]).stateful and work(case.values[0]) > MAX_WORK
        else case
        for case in found
    ]


@pytest.fixture(scope="module")
def cache_of(tmp_path_factory):
    """A cache for each key, so that records that share a tree build it once."""
    folder = tmp_path_factory.mktemp("caches")
    return lambda record: CacheFile(folder / public_of(record).hash.hex())


def public_of(record):
    return PublicKey(type_of(record), bytes.fromhex(record["public_key"]))


@pytest.mark.parametrize("record", cases(*(f"{s}-keygen" for s in (*STATEFUL, "slh-dsa"))))
def test_keygen(record, cache_of):
    assert generate(type_of(record), secret_of(record), cache_of(record)) == public_of(record)


@pytest.mark.parametrize("record", cases(*(f"{scheme}-sign" for scheme in STATEFUL)))
def test_sign(record, cache_of):
    public, message = public_of(record), Message(bytes.fromhex(record["message"]))
    signer = PrivateKey(public, secret_of(record), cache_of(record))
    signature = signer.sign(record["index"], message, Tuning())
    assert signature.data.hex() == record["signature"]
    assert public.leaf(signature.data) == record["index"]
    assert public.steps(message, signature.data) == signature.steps


@pytest.mark.parametrize("record", cases("slh-dsa-sign"))
def test_sign_slh_dsa(record):
    context = bytes.fromhex(record.get("context", ""))
    framing = bytes([0, len(context)]) + context if record["interface"] == "external" else b""
    randomness = None if record["deterministic"] else bytes.fromhex(record["addrnd"])
    message = Message(bytes.fromhex(record["message"]))
    signature = slh_dsa.sign(
        public_of(record), secret_of(record), message, _quiet, framing, randomness
    )
    assert signature.data.hex() == record["signature"]
