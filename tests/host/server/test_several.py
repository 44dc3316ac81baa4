"""Servers that share a ledger, die, and have it restored under them."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import team as hooks
from tests.support.tool import fails, leaves_used, ok
from tools.rigs.postgres import running_server
from tools.rigs.signing_server import hashed_image

SIGN = "/keys/product/sign/image"


def tables(state, more=""):
    return f"[keys.product]\nkey = 'product.key'\nstate = '{state}'\nallow = ['cert:ci']\n{more}"


def key_on(server):
    return f"{server.url}/keys/product"


@pytest.fixture(params=["sqlite", "postgresql"])
def state(request, team):
    shared = request.param == "postgresql"
    state = request.getfixturevalue("server").url("serving") if shared else "product.key.state"
    team.keygen("product", "--state", state)
    return state


def serve(team, state, name, more="", prepare=None):
    return team.serve(tables(state, more), name, "://" in state, prepare)


@pytest.mark.parametrize("death", [hooks.die_once_reserved, hooks.die_once_logged])
def test_a_retry_on_another_server_costs_no_second_leaf(team, state, death):
    dying, other = serve(team, state, "dying", prepare=death), serve(team, state, "other")
    fails(11, "cannot reach", *team.signing(key_on(dying), "--tune", 6))
    assert not Path("out.bin").exists() and leaves_used(key_on(other)) == 1
    again = team.signing(key_on(other), "--tune", 6, "--json", fresh=False)
    assert ok(*again).json["leaf"] == 0
    assert ok(*again).json["reused"] and leaves_used(key_on(other)) == 1
    ok("audit", "-k", "product.pem", "--state", state, "out.bin")


def test_the_client_retries_across_a_restart(team):
    team.keygen("product")
    server = serve(team, "product.key.state", "dying", prepare=hooks.die_once_reserved)
    team.patch.setattr("hbs_sign.keys.remote.RETRY_SECONDS", [0.2] * 600)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: (server.process.join(120), server.start()))
        assert ok(*team.signing(key_on(server), "--json")).json["remaining"] == 31


def test_a_leaf_from_before_a_recovery_is_not_finished(team):
    """Its signature may have left, with the record of that lost."""
    team.keygen("product")
    server = serve(team, "product.key.state", "server", prepare=hooks.die_once_reserved)
    fails(11, "cannot reach", *team.signing(key_on(server)))
    shutil.copy("product.key.state", "backup")
    server.kill(), server.start()
    assert ok(*team.signing(key_on(server), "--json", fresh=False)).json["leaf"] == 0
    shutil.copy("backup", "product.key.state")
    again = team.signing(key_on(server), "--json", fresh=False)
    fails(7, "restored", *again)
    ok("recover", "-k", "product.key", "--from-witness")
    assert ok(*again).json["leaf"] == 1


def test_two_servers_at_work_on_one_request_hand_out_one_signature(team, server):
    state = server.url("serving")
    team.keygen("product", "--state", state)
    servers = [serve(team, state, name) for name in ("one", "two")]

    def sign(job):
        request = {"content": hashed_image(b"code", job // 2), "params": {"tune": 18}}
        return team.http(servers[job % 2], "POST", SIGN, **request).json()["signature"]

    with ThreadPoolExecutor(2) as pool:
        pairs = [list(pool.map(sign, (job, job + 1))) for job in range(0, 8, 2)]
    assert all(one == two for one, two in pairs)
    assert leaves_used(key_on(servers[0])) == 4
    ok("audit", "-k", "product.pem", "--state", state)


def test_servers_share_approvals_and_quotas(team, server):
    state = server.url("serving")
    team.keygen("product", "--state", state)
    terms = "approvals = 1\napprovers = ['cert:ann']\nsignatures_per_day = 1"
    one, two = (key_on(serve(team, state, name, terms)) for name in ("one", "two"))

    def approved(asked, approving):
        fails(9, "has 0 of the 1", *team.signing(asked))
        team.be("ann")
        for each in ok("approve", "-k", approving, "--json").json["approvals"]:
            ok("approve", "-k", approving, each["digest"])
        team.be("ci")
        return team.signing(asked, fresh=False)

    ok(*approved(one, two))
    fails(9, "(signatures_per_day)", *approved(two, one))


@pytest.mark.usefixtures("server")  # which skips the test if there is no PostgreSQL
def test_even_an_idle_server_notices_a_restored_disk(team):
    """A copy of the database's folder leaves no trace in it, so only a witness can tell."""
    with running_server() as database:
        state, copy = database.url("serving"), database.folder / "copy"
        team.keygen("product", "--state", state)
        busy, idle = (serve(team, state, name) for name in ("busy", "idle"))
        database.stop()
        database.run_as_owner("cp", "-a", database.data, copy)
        database.start()
        ok(*team.signing(key_on(busy)))
        head = ok("status", "-k", key_on(busy), "--json").json["log_head"]
        deadline = time.monotonic() + 120
        while not any(head in path.read_text() for path in idle.home.rglob("*.witness")):
            assert time.monotonic() < deadline
            time.sleep(0.1)

        database.stop()
        fails(6, "cannot use the ledger", *team.signing(key_on(busy)))
        database.data = copy
        database.start()
        for each in (idle, busy):
            fails(7, "was restored", *team.signing(key_on(each)))
        busy.kill()
        with pytest.raises(RuntimeError, match="was restored"):
            busy.start()
