"""Nobody gets anything without proving who they are and having the right."""

import contextlib
import hmac
import json
import re
import socket
import time
from pathlib import Path

import httpx
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from hbs_sign.keys.protocol import KINDS
from tests.support import team as hooks
from tests.support.firmware import dissect
from tests.support.issuer import AUDIENCE, DISCOVERY, Issuer, jwk, new_key
from tests.support.tool import fails, leaves_used, ok
from tools.rigs.certificates import LOOPBACK, Authority
from tools.rigs.signing_server import hashed_image

KEYS = """
[keys.product]
key = "product.key"
allow = ["cert:ci", "oidc:release"]
allow_bootloader = ["cert:boot"]
allow_files = ["cert:files"]
allow_trust = ["cert:owner"]
allow_read = ["cert:monitor"]
approvers = []
[keys.closed]
key = "closed.key"
"""


def rule(team, issuer, name="release"):
    return f"""
[oidc.{name}]
issuer = "{issuer.url}"
audience = "{AUDIENCE}"
ca_file = '{team.authority.file}'
claims = {{ repository = "acme/sensor", ref = ["refs/heads/main", "refs/tags/v*"] }}
"""


@pytest.fixture(scope="module")
def issuer(shared_team):
    with Issuer(shared_team.authority) as running:
        yield running


@pytest.fixture(scope="module")
def stranger(shared_team):
    """An issuer whose rule gives no right."""
    with Issuer(shared_team.authority) as running:
        yield running


@pytest.fixture(scope="module")
def served(shared_team, issuer, stranger):
    shared_team.keygen("product"), shared_team.keygen("closed")
    return shared_team.serve(
        KEYS + rule(shared_team, issuer) + rule(shared_team, stranger, "other")
    )


@pytest.fixture
def team(shared_team):
    return shared_team


def with_token(team, served, token, name=None):
    headers = {"Authorization": f"Bearer {token}"}
    return team.http(served, "GET", "/keys/product", name, headers=headers)


def routes(team, served):
    described = team.http(served, "GET", "/openapi.json").json()
    assert described["openapi"].startswith("3.")
    for path, methods in described["paths"].items():
        for kind in KINDS if "{kind}" in path else [""]:
            for method in methods:
                yield method.upper(), path.format(name="product", kind=kind, digest="0" * 64)


def test_each_right_opens_only_its_own_routes(team, served):
    every = set(routes(team, served))
    base, health = "/keys/product", {("GET", "/health")}
    reading = {route for route in every if route[0] == "GET"} | {("POST", f"{base}/next-leaf")}
    expected = {
        None: health,
        "stranger": health,
        "CI": health,
        "monitor": reading,
        "ci": reading | {("POST", f"{base}/sign/image")},
        "boot": reading | {("POST", f"{base}/sign/bootloader")},
        "files": reading | {("POST", f"{base}/sign/file")},
        "owner": reading | {("POST", f"{base}/sign/trust")},
    }
    assert len(every) == 13
    for name, opened in expected.items():
        with httpx.Client(verify=team.tls(name), trust_env=False, timeout=120) as client:
            found = {route: client.request(route[0], served.url + route[1]) for route in every}
        refusal = 403 if name else 401
        assert {route for route in every if found[route].status_code != refusal} == opened


def test_a_key_with_no_rights_looks_like_one_that_does_not_exist(team, served):
    closed, absent = (team.http(served, "GET", f"/keys/{name}") for name in ("closed", "absent"))
    assert closed.status_code == absent.status_code == 403
    assert closed.text.replace("closed", "absent") == absent.text
    assert "closed" not in team.http(served, "GET", "/metrics", "monitor").text


def test_certificates_that_prove_nothing(team, served):
    for pem in (Authority(team.folder, "other").client("ci"), team.authority.client("ci", days=-1)):
        with pytest.raises(httpx.TransportError):
            team.http(served, "GET", "/keys/product", pem)
    with pytest.raises(httpx.TransportError):  # a server's certificate is not a client's
        team.http(served, "GET", "/health", team.authority.server())
    for names in (["other", "ci"], ["ci", "other"], [], ["ci\n"]):
        pem = team.authority.client(*names)
        assert team.http(served, "GET", "/keys/product", pem).status_code == 401


def test_there_is_no_plain_http(served):
    with socket.create_connection((LOOPBACK, served.port), 120) as plain:
        plain.sendall(b"GET /health HTTP/1.1\r\nHost: server\r\n\r\n")
        with contextlib.suppress(ConnectionResetError):
            assert b"HTTP" not in plain.recv(1000)


def test_a_job_signs_with_its_token_and_the_log_names_it(team, served, issuer):
    key = f"{served.url}/keys/product"
    team.be(token=issuer.token("ec", ref="refs/tags/v1.2", aud=["other", AUDIENCE]))
    ok(*team.signing(key))
    assert "caller=oidc:release:repo:acme/sensor" in ok("log", "-k", key).out
    token = issuer.token(ref="refs/heads/topic")
    team.be(token=token)
    fails(9, "its claim ref is 'refs/heads/topic'", *team.signing(key))
    assert token not in served.log.read_text()
    team.be()
    fails(9, "set HBS_CLIENT_CERT or HBS_TOKEN", *team.signing(key))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"exp": 1}, "expired"),
        ({"exp": None}, "exp"),
        ({"exp": "soon"}, "exp"),
        ({"exp": float("inf")}, "exp"),
        ({"exp": []}, "exp"),
        ({"nbf": 1 << 40}, "not yet valid"),
        ({"aud": "elsewhere"}, "Audience"),
        ({"aud": None}, "aud"),
        ({"iss": None}, "no rule names its issuer"),
        ({"iss": ["a"]}, "no rule names its issuer"),
        ({"sub": None}, "sub"),
        ({"sub": 5}, "Subject"),
        ({"sub": "one\ntwo"}, "not printable"),
        ({"repository": "acme/sensor-fork"}, "its claim repository"),
        ({"repository": None}, "its claim repository"),
        ({"repository": True}, "its claim repository"),
        ({"ref": "refs/heads/main2"}, "its claim ref"),
        ({"ref": "refs/heads/refs/tags/v1"}, "its claim ref"),
        ({"header": {"alg": "none"}, "sign": lambda _: b""}, "algorithm is not allowed"),
        ({"header": {"alg": ["RS256"]}}, "algorithm is not allowed"),
        ({"header": {"alg": "ES256"}}, "one of its issuer's keys"),
        ({"header": {"kid": "absent"}}, "one of its issuer's keys"),
        ({"header": {"crit": ["unknown"], "unknown": 1}}, "token"),
        ({"kid": "ec", "key": new_key()}, "Signature verification failed"),
    ],
)
def test_tokens_that_are_refused(team, served, issuer, changes, cause):
    assert with_token(team, served, issuer.token()).status_code == 200
    # A good certificate does not make up for a bad token.
    answer = with_token(team, served, issuer.token(**changes), "ci")
    assert answer.status_code == 401 and cause in answer.json()["message"]


def test_algorithms_are_pinned(team, served, issuer):
    key = issuer.keys["rsa"]
    pem = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    for algorithm, sign in {
        "HS256": lambda data: hmac.digest(pem, data, "sha256"),
        "RS512": lambda data: key.sign(data, padding.PKCS1v15(), hashes.SHA512()),
    }.items():
        token = issuer.token(header={"alg": algorithm}, sign=sign)
        assert "algorithm is not allowed" in with_token(team, served, token).text


def test_keys_come_only_from_the_rules_issuer(team, served, issuer, stranger):
    assert with_token(team, served, stranger.token()).status_code == 403
    asked = len(stranger.asked)
    named = {"jku": f"{stranger.url}/keys", "jwk": jwk(stranger.keys["ec"], "ec")}
    for token in (
        stranger.token(iss=issuer.url),
        stranger.token("ec", iss=issuer.url, header=named),
        stranger.token(iss=f"{stranger.url}/other"),
    ):
        assert with_token(team, served, token).status_code == 401
    assert len(stranger.asked) == asked


def test_malformed_credentials(team, served, issuer):
    good = ("Authorization", f"Bearer {issuer.token()}")
    values = ["Bearer", "Basic Y2k6Y2k=", "Bearer a.b.c", "Bearer e30.W10.", b"Bearer \xff.\xfe."]
    for headers in [[good, good], *([("Authorization", value)] for value in values)]:
        assert team.http(served, "GET", "/keys/product", headers=headers).status_code == 401


def test_unknown_keys_do_not_make_the_server_pester_the_issuer(team, served, issuer):
    asked, started = issuer.asked.count("/keys"), time.monotonic()
    for number in range(10):
        with_token(team, served, issuer.token(header={"kid": f"new{number}"}))
    assert issuer.asked.count("/keys") - asked <= 1 + (time.monotonic() - started) // 5


def test_an_issuer_changes_its_keys_or_fails(team, served):
    with Issuer(team.authority) as issuer:
        server = team.serve(KEYS + rule(team, issuer), "second", prepare=hooks.forget_keys_at_once)
        old, good = issuer.token("ec"), dict(issuer.pages[DISCOVERY])
        for fault in ({"issuer": "other"}, {"jwks_uri": good["jwks_uri"].replace("ps:", "p:")}):
            issuer.pages[DISCOVERY] = good | fault
            assert with_token(team, server, old).status_code == 503
        assert "/keys" not in issuer.asked
        issuer.pages[DISCOVERY] = good
        assert with_token(team, server, old).status_code == 200

        issuer.keys = {"next": new_key()}
        issuer.publish()
        assert with_token(team, server, issuer.token("next")).status_code == 200
        assert with_token(team, server, old).status_code == 401

        issuer.pages.clear()
        time.sleep(2.1)
        assert with_token(team, server, issuer.token("next")).status_code == 503


def test_a_callers_text_stays_on_one_line_of_the_log(team, served):
    used = leaves_used("product.key")
    path = "/keys/a%0Aforged%1B/sign/image"
    assert team.http(served, "POST", path, content=hashed_image(b"code")).status_code == 403
    log = Path(served.log).read_text()
    assert "a?forged?" in log and not re.search("^forged|\x1b", log, re.MULTILINE)
    assert json.loads(team.http(served, "GET", "/absent").text)["exit_code"] == 2
    assert leaves_used("product.key") == used


BOOTLOADER = ("--role", "bootloader", "--product", "sensor")


def test_a_bootloader_takes_a_right_of_its_own(team, served):
    key, used = f"{served.url}/keys/product", leaves_used("product.key")
    ok("keygen", "-t", hooks.SMALL, "-k", "local.key")
    bodies = {}
    for kind, options in (("image", BOOTLOADER), ("bootloader", ())):
        ok(*team.signing("local.key", *options))
        bodies[kind] = dissect(Path("out.bin").read_bytes())[0]
    for kind, name in (("image", "ci"), ("bootloader", "boot")):
        answer = team.http(served, "POST", f"/keys/product/sign/{kind}", name, content=bodies[kind])
        assert answer.status_code == 400 and "a right of its own" in answer.text
    team.be("ci")
    fails(9, "may not sign bootloaders", *team.signing(key, *BOOTLOADER))
    assert leaves_used("product.key") == used
    team.be("boot")
    fails(9, "may not sign images", *team.signing(key))
    ok(*team.signing(key, *BOOTLOADER))


@pytest.mark.parametrize("path", ["/docs", "/redoc"])
def test_the_frameworks_own_pages_are_not_served(team, served, path):
    assert team.http(served, "GET", path, None).status_code == 404


def test_a_web_page_cannot_use_a_browsers_certificate(team, served):
    request = {"content": hashed_image(b"code"), "headers": {"Origin": "https://page.invalid"}}
    assert team.http(served, "POST", "/keys/product/sign/image", **request).status_code == 403


def test_a_strangers_text_is_not_quoted_at_length(team, served, issuer):
    before = len(served.log.read_text())
    for answer in (
        with_token(team, served, issuer.token(header={"crit": ["://:" * 2000]})),
        team.http(served, "POST", "/keys/product/sign/image", None, params={"tune": "9" * 4000}),
        team.http(served, "X" * 4000, "/keys/product", None),
    ):
        assert answer.is_client_error and len(answer.text) < 1000
    assert len(served.log.read_text()) - before < 2000


def test_an_images_name_cannot_pass_for_other_fields_of_the_log(team, served):
    key = f"{served.url}/keys/product"
    team.be("ci")
    ok(*team.signing(key, "--image-name", "app approvers=cert:lead"))
    assert 'image="app approvers=cert:lead" caller=cert:ci' in ok("log", "-k", key).out
