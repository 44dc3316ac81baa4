"""Finishing a reserved leaf never makes it sign a second message, whatever the database holds."""

import contextlib
import hashlib
import sqlite3
from dataclasses import replace

import httpx
import pytest

from hbs_sign.ledger.records import Record
from hbs_sign.ledger.stores.table import Table
from tests.support import team as hooks
from tests.support.tool import fails, ok
from tools.rigs.signing_server import hashed_image

TABLES = "[keys.product]\nkey = 'product.key'\nallow = ['cert:ci']"


@contextlib.contextmanager
def ledger():
    with contextlib.closing(sqlite3.connect("product.key.state", 120)) as database, database:
        ((key_id,),) = database.execute("SELECT key_id FROM hbs_ledgers")
        yield Table(lambda *query: database.execute(*query).fetchall(), key_id, "ledger")


@pytest.fixture(autouse=True)
def key(team):
    team.keygen("product")


def test_a_reservation_that_the_key_did_not_write_is_not_finished(team):
    server = team.serve(TABLES)

    def remaining(payload):
        answer = team.http(server, "POST", "/keys/product/sign/image", content=payload)
        return answer.json()["remaining"]

    assert remaining(hashed_image(b"first")) == 31
    second = hashed_image(b"second")
    subject = hashlib.sha256(hashlib.sha256(second).digest()).hexdigest()
    with ledger() as table:
        real = table.record(table.head().number - 1)
        entry = replace(real.entry, subject=subject)
        made = Record.make(real.number, real.previous, entry, real.state, b"another key")
        table.execute(
            "UPDATE hbs_records SET subject = ?, body = ?, hash = ?, seal = ? WHERE number = ?",
            [subject, made.body, made.hash, made.seal, real.number],
        )
    assert remaining(second) == 30


def test_a_leaf_whose_signature_has_gone_from_the_log_is_not_finished(team):
    key = f"{team.serve(TABLES).url}/keys/product"
    ok(*team.signing(key))
    with ledger() as table:
        signed = table.head().number
    ok("sign-file", "-k", "product.key", "app.bin", "app.sig")
    with ledger() as table:
        table.execute("DELETE FROM hbs_records WHERE number = ?", [signed])
    assert ok(*team.signing(key, "--json", fresh=False)).json["leaf"] == 2


@pytest.mark.parametrize(
    ("first", "second", "leaf"),
    [
        ("--tune 6 --tune-steps 400", "--tune 6 --tune-steps 400", 0),
        ("--tune 6", "--tune 7", 1),
        # These could end at another counter, and the database may have seen the first signature.
        ("--tune-time 0.01", "--tune-time 0.01", 1),
        ("--tune-steps 500", "--tune-steps 500", 1),
    ],
)
def test_only_a_request_that_gives_the_same_signature_finishes_a_leaf(team, first, second, leaf):
    server = team.serve(TABLES, prepare=hooks.die_once_reserved)
    key = f"{server.url}/keys/product"
    fails(11, "cannot reach", *team.signing(key, *first.split()))
    server.kill(), server.start()
    assert ok(*team.signing(key, *second.split(), "--json", fresh=False)).json["leaf"] == leaf


def test_the_next_leaf_of_an_interrupted_request_is_its_own(team):
    server, image = team.serve(TABLES, prepare=hooks.die_once_reserved), hashed_image(b"code")
    with pytest.raises(httpx.TransportError):
        team.http(server, "POST", "/keys/product/sign/image", content=image)
    server.kill(), server.start()
    digest = hashlib.sha256(image).digest()
    assert team.http(server, "POST", "/keys/product/next-leaf", content=digest).json()["leaf"] == 0
