"""Places that hold a key: each has its own folder, its own witnesses and its own ledger."""

import contextlib
import itertools
import os
import shutil
import sqlite3
from dataclasses import replace
from unittest import mock

import hbs_sign
from hbs_sign import schemes
from hbs_sign.keys.keyfile import read_key
from hbs_sign.ledger import signing
from hbs_sign.ledger.creation import create_key
from hbs_sign.ledger.openkey import OpenKey
from hbs_sign.ledger.status import read_status
from hbs_sign.schemes import PrivateKey, Tuning, verifier
from hbs_sign.support.message import Message
from tests.support import tool

SMALL = "lms-sha256-h5-w2"
TWO_LEVELS = "hss-sha256-h5-w2+h5-w2"
STATELESS = "slh-dsa-sha2-128f"
IMAGE = hbs_sign.ImageOptions(version="1.2.3", header_size=32, slot_size=0x20000, pad_header=True)
TABLES = ("hbs_ledgers", "hbs_records")

_real_sign = PrivateKey.sign  # tests patch the method
_serial = itertools.count()


def fresh_message():
    return next(_serial).to_bytes(32, "big")


def signature_over_another_root(site, leaf, message):
    """A valid signature whose top leaf signs a miscomputed lower root, as after a memory fault."""
    secret = read_key(site.key).unlock(None)
    lms = schemes.parse_type("lms-sha256-h5-w2")
    wrong_secret = bytes(lms.secret_size)
    lower = schemes.generate(lms, wrong_secret, None, None)
    top = PrivateKey(schemes.PublicKey(lms, site.public.raw[4:]), secret, None)
    upper = _real_sign(top, leaf // 32, Message(lower.raw), Tuning(), None)
    bottom = _real_sign(PrivateKey(lower, wrong_secret, None), leaf % 32, message, Tuning(), None)
    data = (1).to_bytes(4, "big") + upper.data + lower.raw + bottom.data
    verifier.verify(site.public, message, data)
    return replace(bottom, data=data, leaf=leaf)


class Site:
    """With a `server` the ledger is in the database of the site's name, else beside the key."""

    def __init__(self, root, name, server=None, home=None):
        self.name = name
        self.server = server
        self.folder = root / name
        self.folder.mkdir(exist_ok=True)
        self.home = home or root / f"{name}-home"
        self.key = self.folder / "product.key"
        self.ledger = self.folder / "product.key.state"
        self.state = server.url(name) if server else None

    def here(self):
        return mock.patch.dict(os.environ, XDG_STATE_HOME=str(self.home))

    def create(self, key_type=SMALL, **options):
        with self.here():
            self.public = create_key(self.key, key_type, state=self.state, **options)
        return self

    @contextlib.contextmanager
    def open(self, **options):
        with self.here(), OpenKey(self.key, state=self.state, **options) as key:
            yield key

    def sign(self, message=None, tuning=None, **options):
        with self.open() as key:
            return signing.sign(
                key, Message(message or fresh_message()), tuning or Tuning(), **options
            )

    def leaf(self):
        """Sign something new, and say which leaf it took."""
        return self.sign().leaf

    def sign_image(self, output, payload=None, bits=0):
        firmware = output.with_suffix(".in")
        firmware.write_bytes(payload or b"firmware" + fresh_message())
        with self.here():
            hbs_sign.sign_image(
                self.key, firmware, output, IMAGE, tuning=Tuning(bits), state=self.state
            )
        firmware.unlink()
        return output

    def status(self):
        with self.open() as key:
            return read_status(key)

    def free(self):
        return {leaf for first, last in self.status().free for leaf in range(first, last + 1)}

    def run(self, command, *arguments):
        state = ["--state", self.state] if self.state else []
        with self.here():
            return tool.run(command, "-k", self.key, *state, *arguments)

    def do(self, command, *arguments):
        """Run a command that must succeed, and return its JSON."""
        result = self.run(command, "--json", *arguments)
        assert result.code == 0, result.err
        return result.json

    def split(self, count, path):
        self.do("split", "--leaves", count, "-o", path)
        return path

    def sql(self, statement, values=()):
        """Run a statement on the ledger behind the signer's back. $KEY is this site's key."""
        statement = statement.replace("$KEY", f"key_id = '{read_key(self.key).id}'")
        if self.server:
            return self.server.execute(self.name, statement.replace("?", "%s"), values or None)
        with contextlib.closing(sqlite3.connect(self.ledger)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def back_up(self):
        if self.server:
            return [self.sql(f"SELECT * FROM {table} WHERE $KEY") for table in TABLES]
        return self.ledger.read_bytes()

    def restore(self, backup):
        if not self.server:
            self.ledger.write_bytes(backup)
            return
        self.lose_ledger()
        with self.server.connect(self.name) as connection:
            for table, rows in zip(TABLES, backup, strict=True):
                with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)

    def lose_ledger(self):
        if self.server:
            for table in TABLES:
                self.sql(f"DELETE FROM {table} WHERE $KEY")
        else:
            self.ledger.unlink()

    def lose_witness(self):
        shutil.rmtree(self.home)
