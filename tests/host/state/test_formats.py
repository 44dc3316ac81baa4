"""Version 1 of each stored format, written here from docs/reference/key-formats.md alone.

Users keep these files for years. If a change breaks a test here, add a version; do not edit it.
"""

import contextlib
import hashlib
import hmac
import json
import os
import sqlite3

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from hbs_sign.errors import RollbackError
from hbs_sign.ledger import signing
from hbs_sign.schemes import Tuning, generate, parse_type
from hbs_sign.support.message import Message

TYPE = "lms-sha256-h5-w4"
SCHEMA = """
    CREATE TABLE hbs_ledgers (key_id TEXT PRIMARY KEY, version, number, hash, writer);
    CREATE TABLE hbs_records (key_id, number, event, leaf, subject, body, signature, hash, seal);
"""
STATE = {"ledger": "l", "epoch": 0, "free": [[7, 31]], "used": [[0, 6]], "standing": "active"}
STATE |= {"shared": True, "place": "", "counter": None, "unfinished": []}
ENTRY = {"event": "reserved", "leaf": 6, "subject": "00" * 32, "details": {}, "origin": None}
ENTRY |= {"time": "2026-01-01T00:00:00Z", "user": "u", "host": "h"}


def canonical(fields):
    return json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def document(kind, /, **fields):
    fields = {"format": f"mcuboot-hbs {kind}", "version": 1, **fields}
    return {**fields, "checksum": sha256(canonical(fields))}


class Key:
    def __init__(self, passphrase):
        seed, salt = os.urandom(48), os.urandom(16)
        raw = generate(parse_type(TYPE), seed).raw
        marks = {"release": False, "development": False, "compact": False, "channel": None}
        fields = {"type": TYPE, "public_key": raw.hex(), **marks}
        secret = {"scrypt": None, "data": seed.hex()}
        if passphrase:
            cipher = AESGCM(hashlib.scrypt(passphrase, salt=salt, n=16, r=8, p=3, dklen=32))
            data = cipher.encrypt(bytes(12), seed, canonical(fields))
            secret = {"scrypt": {"salt": salt.hex(), "log_n": 4, "p": 3}, "data": data.hex()}
        self.document = document("private key", **fields, secret=secret)
        self.id = sha256(raw)
        self.log_key = hmac.digest(seed, b"mcuboot-hbs log key", "sha256")

    def seal(self, data):
        return hmac.digest(self.log_key, data, "sha256").hex()

    def install(self, site):
        site.key.write_text(json.dumps(self.document))
        body = canonical({"number": 1, "previous": self.id, "state": STATE, **ENTRY})
        digest = sha256(hashlib.sha256(body).digest())
        row = (self.id, 1, "reserved", "016", ENTRY["subject"], body.decode(), b"", digest)
        with contextlib.closing(sqlite3.connect(site.ledger)) as connection, connection:
            connection.executescript(SCHEMA)
            connection.execute(
                "INSERT INTO hbs_ledgers VALUES (?, 1, 1, ?, NULL)", (self.id, digest)
            )
            query = "INSERT INTO hbs_records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            connection.execute(query, (*row, self.seal(digest.encode())))


@pytest.mark.parametrize("passphrase", [None, b"secret"])
def test_a_version_1_key_and_ledger_sign(local, passphrase):
    Key(passphrase).install(local)
    with local.open(passphrase=lambda: passphrase) as key:
        assert signing.sign(key, Message(b"image"), Tuning()).leaf == 7


def test_a_version_1_witness_is_heeded(local):
    key = Key(None)
    key.install(local)
    seen = {"number": 2, "hash": "00", "state": STATE, "location": "there", "machine": "m"}
    witness = local.home / "mcuboot-hbs" / f"{key.id}.witness"
    witness.parent.mkdir(parents=True)
    witness.write_text(json.dumps(document("witness", used=[], ledgers=[seen], imports={})))
    with pytest.raises(RollbackError, match="lacks record 2"):
        local.sign()


def test_a_version_1_export_is_imported(local, tmp_path):
    key, line = Key(None), canonical({**ENTRY, "origin": "l", "signature": ""})
    fields = {"id": "e", "kind": "move", "key": key.document, "leaves": [[7, 9]], "used": [[6, 6]]}
    fields |= {"entry_count": 1, "entry_hash": sha256(line), "seal": ""}
    header = document("export", **{**fields, "seal": key.seal(canonical(fields))})
    (tmp_path / "export").write_bytes(json.dumps(header).encode() + b"\n" + line + b"\n")
    local.do("import", tmp_path / "export")
    local.sign()
    assert [line["leaf"] for line in local.do("log")["log"]] == [None, 6, 7]
