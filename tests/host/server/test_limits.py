"""No caller can exhaust a key or hold the server."""

import contextlib
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.tool import fails, leaves_used, ok
from tools.rigs.certificates import LOOPBACK
from tools.rigs.signing_server import hashed_image

SIGN = "/keys/product/sign/image"
HEAD = f"POST {SIGN} HTTP/1.1\r\nHost: server\r\nContent-Length: 1000\r\n\r\n".encode()


@pytest.fixture
def serve(team):
    team.keygen("product")

    def start(limits="", key=""):
        rights = "allow = ['cert:ci', 'cert:other']\nallow_files = ['cert:ci']"
        server = team.serve(
            f"[keys.product]\nkey = 'product.key'\n{rights}\n{key}\n[limits]\n{limits}"
        )
        return server, f"{server.url}/keys/product"

    return start


def connect(team, server, name="ci", send=b""):
    plain = socket.create_connection((LOOPBACK, server.port), 120)
    stream = team.stack.enter_context(team.tls(name).wrap_socket(plain, server_hostname=LOOPBACK))
    stream.sendall(send)
    return stream


def until_closed(stream):
    """What the server sends before it hangs up. If it never does, this times out."""
    received = b""
    with contextlib.suppress(ConnectionError):
        while chunk := stream.recv(4096):
            received += chunk
    return received


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_size(team, serve):
    server, key = serve("max_size = 1000")
    fails(3, "at most 1000 bytes (max_size)", *team.signing(key))
    assert team.http(server, "POST", SIGN, content=hashed_image(bytes(968))).status_code == 200
    chunked = iter([hashed_image(bytes(969))])
    assert team.http(server, "POST", SIGN, content=chunked).status_code == 413
    # The refusal does not wait for the body.
    stream = connect(team, server, send=HEAD.replace(b"1000", b"1000000000000"))
    assert stream.recv(12) == b"HTTP/1.1 413"
    assert leaves_used(key) == 1


def test_tuning(team, serve):
    _, key = serve("tune_bits = 8\ntune_seconds = 0.1")
    fails(2, "at most 8 bits (tune_bits)", *team.signing(key, "--tune", 9))
    fails(2, "at most 8 bits (tune_bits)", *team.signing(key, "--tune", 60, "--tune-time", 0.1))
    fails(2, "at most 0.1 seconds (tune_seconds)", *team.signing(key, "--tune-time", 1))
    assert leaves_used(key) == 0
    ok(*team.signing(key, "--tune", 8))
    # This target would take days, so the search ends at the server's time.
    assert ok(*team.signing(key, "--tune-steps", 270, "--json")).json["steps"] > 270


def test_a_daily_quota_counts_each_request_once_and_survives_a_restart(team, serve):
    server, key = serve(key="signatures_per_day = 2")
    for fresh in (True, False, True, False):
        ok(*team.signing(key, fresh=fresh))
    server.kill(), server.start()
    ok(*team.signing(key, fresh=False))
    fails(9, "(signatures_per_day)", *team.signing(key, "--tune", 4, fresh=False))
    fails(9, "(signatures_per_day)", *team.signing(key))
    assert leaves_used(key) == 2
    team.be("other")
    ok(*team.signing(key))


def test_the_default_quota_keeps_one_caller_from_exhausting_a_key(team):
    team.keygen("product", key_type="lms-sha256-h10-w2")
    server = team.serve("[keys.product]\nkey = 'product.key'\nallow = ['cert:ci']")

    def sign(number):
        return team.http(server, "POST", SIGN, content=hashed_image(b"code", number))

    with ThreadPoolExecutor(8) as pool:
        statuses = [answer.status_code for answer in pool.map(sign, range(56))]
    assert sorted(statuses) == [200] * 51 + [429] * 5
    assert leaves_used("product.key") == 1024 // 20


def test_the_default_quota_is_a_share_of_the_leaves_that_the_ledger_has(team):
    team.keygen("product", key_type="lms-sha256-h10-w2")
    ok("split", "-k", "product.key", "--leaves", 1020, "--yes", "-o", "reserve.export")
    server = team.serve("[keys.product]\nkey = 'product.key'\nallow = ['cert:ci']")
    answers = (team.http(server, "POST", SIGN, content=hashed_image(b"", n)) for n in range(3))
    assert [answer.status_code for answer in answers] == [200, 200, 429]


def test_rate(team, serve):
    _, key = serve("requests_per_minute = 1")
    ok("status", "-k", key)
    fails(9, "1 requests a minute (requests_per_minute)", "status", "-k", key)
    team.be("other")
    ok("status", "-k", key)


def test_a_long_log_must_be_asked_for_in_part(team, serve):
    _, key = serve("log_lines = 1")
    ok(*team.signing(key))
    fails(2, "(log_lines)", "log", "-k", key)
    assert "signed" in ok("log", "-k", key, "-n", 1).out


def test_slow_clients_are_cut_off(team, serve):
    server, _ = serve("read_seconds = 2")
    with socket.create_connection((LOOPBACK, server.port), 50) as no_handshake:
        silent, headers = connect(team, server, None), connect(team, server, None, HEAD[:20])
        body, refused = connect(team, server, "ci", HEAD), connect(team, server, None, HEAD + b"x")
        assert until_closed(no_handshake) == until_closed(silent) == until_closed(headers) == b""
    assert b"(read_seconds)" in until_closed(body)
    assert until_closed(refused).startswith(b"HTTP/1.1 401")
    assert leaves_used("product.key") == 0


def test_stalled_requests_hold_up_nobody_else(team, serve):
    server, key = serve("requests_at_once = 4\nconnections = 8\nread_seconds = 600")
    stalled = [connect(team, server, send=HEAD) for _ in range(3)]
    ok(*team.signing(key))
    stalled.append(connect(team, server, send=HEAD))
    eventually(lambda: "(requests_at_once)" in team.http(server, "GET", "/keys/product").text)
    idle = [connect(team, server, None) for _ in range(8)]
    assert until_closed(idle[0]) == b""
    team.be("other")
    ok(*team.signing(key))
    stalled[0].sendall(hashed_image(bytes(968)))
    assert stalled[0].recv(12) == b"HTTP/1.1 200"


def test_connections_that_never_begin_tls_are_limited_too(team, serve):
    server, key = serve("connections = 4\nread_seconds = 600")
    address = (LOOPBACK, server.port)
    served = connect(team, server, send=HEAD)
    silent = [team.stack.enter_context(socket.create_connection(address, 120)) for _ in range(6)]
    assert until_closed(silent[0]) == until_closed(silent[1]) == b""
    ok(*team.signing(key))
    served.sendall(hashed_image(bytes(968)))
    assert served.recv(12) == b"HTTP/1.1 200"


def test_health_and_metrics(team, serve):
    server, key = serve()

    def metrics():
        families = text_string_to_metric_families(team.http(server, "GET", "/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return {(each.name, *each.labels.values()): each.value for each in samples}

    ok(*team.signing(key))
    ok(*team.signing("product.key"))
    team.http(server, "GET", "/keys/product", "stranger")
    found = metrics()
    assert found["hbs_leaves_left", "product"] == 30
    assert found["hbs_signatures_total", "product", "image", "false"] == 1
    assert found["hbs_requests_total", "product", "403"] == 1
    assert team.http(server, "GET", "/health", None).json() == {"healthy": True}

    Path("product.key.state").rename("away")
    eventually(lambda: team.http(server, "GET", "/health", None).status_code == 503)
    assert metrics()["hbs_key_healthy", "product"] == 0
    fails(6, "missing", *team.signing(key))
    Path("away").rename("product.key.state")
    eventually(lambda: team.http(server, "GET", "/health", None).status_code == 200)
