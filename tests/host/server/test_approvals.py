"""A key can need other people to approve one exact digest."""

import contextlib
import hashlib
import sqlite3
from pathlib import Path

import pytest

from tests.support.firmware import dissect
from tests.support.issuer import AUDIENCE, Issuer
from tests.support.tool import fails, leaves_used, ok

TABLES = """
[keys.product]
key = "product.key"
allow = ["cert:ci", "cert:ann"]
allow_files = ["cert:ci"]
approvals = 2
approvers = ["cert:ann", "cert:bob", "cert:cat"]
"""


@pytest.fixture
def served(team):
    team.keygen("product")
    return team.serve(TABLES)


@pytest.fixture
def key(served):
    return f"{served.url}/keys/product"


def request(team, key, *options):
    """Ask for a new image, and return the digest that the refusal names."""
    message = fails(9, "has 0 of the 2 approvals", *team.signing(key, *options)).err
    return message.partition("approve -k KEY ")[2][:64]


def approve(team, key, digest, *names, options=()):
    for name in names:
        team.be(name)
        ok("approve", "-k", key, *options, digest)
    team.be("ci")


def test_two_other_people_approve_one_digest(team, served, key):
    digest = request(team, key, "-s", 3)
    listing = ok("approve", "-k", key).out
    assert f"{digest}  image, version 1.2.3+4, security counter 3" in listing
    assert "requested by cert:ci" in listing
    fails(9, "cert:ci may not approve", "approve", "-k", key, digest)

    approve(team, key, digest, "ann", "ann")
    again = team.signing(key, "-s", 3, fresh=False)
    fails(9, "has 1 of the 2", *again)
    assert "has 1 of the 2" in ok(*again, "--dry-run").err
    approve(team, key, digest.upper(), "bob")
    assert leaves_used(key) == 0

    served.kill(), served.start()
    assert ok(*again, "--json").json["digest"] == digest
    assert "caller=cert:ci approvers=cert:ann,cert:bob" in ok("log", "-k", key).out
    request(team, key, "-s", 3)
    assert leaves_used(key) == 1


def test_the_callers_own_approval_does_not_count(team, key):
    team.be("ann")
    fails(9, "other people must approve", "approve", "-k", key, request(team, key))
    team.be("ci")
    digest = request(team, key)
    approve(team, key, digest, "ann", "bob")
    team.be("ann")
    fails(9, "has 1 of the 2", *team.signing(key, fresh=False))


def test_approving_a_file_does_not_approve_the_image_with_its_digest(team, key):
    ok(*team.signing("product.key"))
    Path("file").write_bytes(dissect(Path("out.bin").read_bytes())[0])
    digest = hashlib.sha256(Path("file").read_bytes()).hexdigest()
    team.be("bob")
    fails(2, "no request has this digest", "approve", "-k", key, digest)
    fails(2, "64 hexadecimal digits", "approve", "-k", key, digest[1:])
    approve(team, key, digest, "ann", "bob", options=("--kind", "file"))
    ok("sign-file", "-k", key, "file", "file.sig")
    fails(9, "has 0 of the 2", *team.signing(key, fresh=False))
    team.be("bob")
    fails(2, "several kinds", "approve", "-k", key, digest)


def test_an_approval_ends_with_its_time_or_its_approvers_right(team, served, key):
    digest = request(team, key)
    approve(team, key, digest, "ann", "bob")
    served.kill()
    served.tables = TABLES.replace('"cert:bob", ', "")
    served.start()
    fails(9, "has 1 of the 2", *team.signing(key, fresh=False))
    with contextlib.closing(sqlite3.connect("product.key.state", 120)) as database, database:
        database.execute("UPDATE hbs_requests SET expires = expires - 24 * 3600")
    assert ok("approve", "-k", key, "--json").json == {"approvals": []}
    fails(9, "has 0 of the 2", *team.signing(key, fresh=False))


def test_one_subject_is_one_person_whichever_rules_it_matches(team):
    team.keygen("product")
    with Issuer(team.authority) as issuer:
        rules = "".join(
            f"[oidc.{name}]\nissuer = '{issuer.url}'\naudience = '{AUDIENCE}'\n"
            f"ca_file = '{team.authority.file}'\nclaims = {{ groups = '{name}' }}\n"
            for name in ("leads", "security")
        )
        tables = TABLES.replace('"cert:bob", "cert:cat"', '"oidc:leads", "oidc:security"') + rules
        key = f"{team.serve(tables).url}/keys/product"
        digest = request(team, key)
        for subject, group, count in (
            ("dan", "leads", 1),
            ("dan", "security", 1),
            ("eve", "leads", 2),
        ):
            team.be(token=issuer.token(sub=subject, groups=["staff", group]))
            assert len(ok("approve", "-k", key, digest, "--json").json["approved_by"]) == count
        team.be("ci")
        ok(*team.signing(key, fresh=False))


def test_approving_again_renews_an_approval(team, key):
    digest = request(team, key)
    approve(team, key, digest, "ann", "bob")
    age = "UPDATE hbs_requests SET expires = expires - 20 * 3600"
    with contextlib.closing(sqlite3.connect("product.key.state", 120)) as database:
        with database:
            database.execute(age)
        approve(team, key, digest, "ann", "bob")
        with database:
            database.execute(age)
    ok(*team.signing(key, fresh=False))


def test_an_images_name_cannot_pass_for_facts(team, key):
    request(team, key, "--image-name", "app, security counter 1")
    assert 'name "app, security counter 1", size' in ok("approve", "-k", key).out
