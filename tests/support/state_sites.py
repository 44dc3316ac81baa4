"""Places that hold a key, and the harm that a test can do to them."""

import contextlib
import hashlib
import json
import shutil
import sqlite3
from dataclasses import replace

from hbs_sign import schemes
from hbs_sign.keys.keyfile import read_key
from hbs_sign.ledger.records import Record
from hbs_sign.schemes import PrivateKey, Tuning, verifier
from hbs_sign.support.message import Message
from tests.support import tool
from tools.rigs import sites

TWO_LEVELS = "hss-sha256-h5-w2+h5-w2"
STATELESS = "slh-dsa-sha2-128f"
TABLES = ("hbs_ledgers", "hbs_records")

_real_sign = PrivateKey.sign  # tests patch the method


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


class Site(sites.Site):
    """A site that a test can also run commands at, and damage."""

    def leaf(self):
        """Sign something new, and say which leaf it took."""
        return self.sign().leaf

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


def rewrite_log(site, old, new):
    """Edit the log and mend its hash chain, as someone without the private key could."""
    previous = None
    rows = site.sql("SELECT number, body, signature FROM hbs_records WHERE $KEY ORDER BY number")
    for number, body, signature in rows:
        fields = json.loads(body.replace(old, new))
        body = json.dumps({**fields, "previous": previous or fields["previous"]})
        previous = hashlib.sha256(hashlib.sha256(body.encode()).digest() + signature).hexdigest()
        Record.parse(body, signature, previous, "")
        query = "UPDATE hbs_records SET body = ?, hash = ? WHERE $KEY AND number = ?"
        site.sql(query, (body, previous, number))
    site.sql("UPDATE hbs_ledgers SET hash = ? WHERE $KEY", (previous,))
