"""A key on a server behaves as a key in a file does, and its client trusts no answer."""

import base64
import hashlib
from pathlib import Path

import pytest

import hbs_sign
from hbs_sign.support.trust_label import LABEL
from tests.support.firmware import dissect
from tests.support.issuer import Site
from tests.support.tool import fails, leaves_used, ok
from tools.rigs.signing_server import hashed_image

RIGHTS = "allow = ['cert:ci']\nallow_files = ['cert:ci']\nallow_trust = ['cert:ci']\n"
KEYS = {
    "product": "",
    "small": "signatures_per_day = 33",
    "stateless": "",
    "release": "passphrase_file = 'passphrase'",
    "ruled": "policy = 'policy.toml'",
}


@pytest.fixture(scope="module")
def served(shared_team):
    Path("passphrase").write_text("open sesame\n")
    Path("policy.toml").write_text("")
    shared_team.keygen("product", key_type="hss-sha256-h5-w4+h5-w4")
    shared_team.keygen("small")
    shared_team.keygen("ruled")
    shared_team.keygen("stateless", key_type="slh-dsa-sha2-128f")
    shared_team.keygen("release", "--release", "-p", "--passphrase-file", "passphrase")
    tables = (f"[keys.{name}]\nkey = '{name}.key'\n{RIGHTS}{more}\n" for name, more in KEYS.items())
    return shared_team.serve("".join(tables))


@pytest.fixture
def team(shared_team):
    return shared_team


@pytest.fixture
def key(served):
    return f"{served.url}/keys/product"


def test_an_image_is_tuned_and_is_the_one_that_the_file_gives(team, key):
    remote = ok(*team.signing(key, "--tune", 10, "--json")).json
    image = Path("out.bin").read_bytes()
    ok("verify", "-k", "product.pem", "out.bin")
    ok("verify", "-k", key, "out.bin")
    assert remote["counter"] and remote["steps"] < remote["untuned_steps"] and not remote["reused"]
    local = ok(*team.signing("product.key", "--tune", 10, "--json", fresh=False)).json
    assert Path("out.bin").read_bytes() == image
    assert local == remote | {"reused": True}


def test_the_log_names_the_caller_and_what_the_server_read(team, key):
    digest = ok(*team.signing(key, "-s", 7, "--json")).json["digest"]
    assert digest == hashlib.sha256(dissect(Path("out.bin").read_bytes())[0]).hexdigest()
    (line,) = ok("log", "-k", key, "-n", 1, "--json").json["log"]
    found = line["details"]
    assert (line["digest"], found["caller"]) == (digest, "cert:ci")
    assert (found["version"], found["security_counter"]) == ("1.2.3+4", 7)
    assert "caller=cert:ci" in ok("log", "-k", key).out


@pytest.mark.parametrize("words", ["getpub", "getpub -e pem", "getpubhash", "status", "log"])
def test_reports_are_those_of_the_file(key, words):
    assert ok(*words.split(), "-k", key).out == ok(*words.split(), "-k", "product.key").out


def test_an_encrypted_image_is_judged_by_its_plain_bytes(team, key):
    ok("keygen", "-t", "ecdsa-p256", "-k", "encryption.pem")
    digest = ok(*team.signing(key, "-E", "encryption.pem", "--json")).json["digest"]
    hashed, tlvs, _ = dissect(Path("out.bin").read_bytes())
    assert tlvs[0][1].hex() == digest != hashlib.sha256(hashed).hexdigest()


@pytest.mark.parametrize("name", ["product", "stateless"])
@pytest.mark.parametrize("size", [0, 24, 600_000])
def test_files(served, name, size):
    Path("file").write_bytes(bytes(size))
    ok("sign-file", "-k", f"{served.url}/keys/{name}", "file", "file.sig")
    ok("verify-file", "-k", f"{name}.pem", "file", "file.sig")


def write_list(serial, revoked="[]"):
    Path(f"{serial}.toml").write_text(
        f"product = 'sensor'\nserial = {serial}\n[[key]]\nfile = 'product.pem'\n"
        f"may = ['trust', 'images']\nrevoked_leaves = {revoked}\n"
    )


def test_a_trust_list_and_an_image_that_carries_it(team, key):
    write_list(1), write_list(2)
    ok("trust", "sign", "-k", key, "--previous", "1.toml", "2.toml", "2.bin")
    ok(*team.signing(key, "--trust", "2.bin"))
    ok("verify", "--trust", "1.toml", "out.bin")


def test_a_revoked_leaf_is_refused_before_it_is_spent(team, key):
    used = leaves_used(key)
    write_list(3, f"[{used + 1}]")
    ok("trust", "sign", "-k", key, "3.toml", "3.bin")
    with pytest.raises(hbs_sign.SignToolError, match="revoke"):
        team.signing(key)
        options = hbs_sign.ImageOptions(
            version="1.0.0", header_size=0x200, slot_size=0x20000, trust=["3.bin"]
        )
        hbs_sign.sign_image(key, "app.bin", "out.bin", options, tuning=hbs_sign.Tuning())
    assert leaves_used(key) == used + 1


@pytest.mark.parametrize(
    ("kind", "body", "query", "cause"),
    [
        ("file", bytes(32), {}, "could pass for that of an image"),
        ("file", bytes(40), {}, "could pass for that of an image"),
        ("file", bytes(32), {"tune": 1}, "could pass for that of an image"),
        ("file", bytes(24), {"tune": 1}, "could pass for that of an image"),
        ("trust", LABEL + bytes(16), {}, "could pass for that of an image"),
        ("trust", LABEL + bytes(24), {}, "could pass for that of an image"),
        ("file", LABEL + bytes(100), {}, "starts as a trust list"),
        ("trust", bytes(100), {}, "where a list should be"),
        ("trust", LABEL + bytes(100), {"tune": 1}, "no room for a tuning counter"),
        ("image", bytes(32), {}, "not a little-endian MCUboot image"),
        ("image", hashed_image(b"")[:8] + b"\x1c" + bytes(19), {}, "not a little-endian"),
        ("image", hashed_image(b"code"), {"tune": 1, "tune_steps": 1 << 64}, "tune_steps: "),
        ("image", hashed_image(b"code")[:-1], {}, "truncated"),
        ("image", hashed_image(b"code") + b"\x07\x69\x04\0", {}, "goes on after"),
        ("image", hashed_image(b"code"), {"tune_time": "nan"}, "positive and finite"),
        ("image", hashed_image(b"code"), {"tune": "x"}, "tune: "),
        ("digest", bytes(32), {}, "kind: "),
    ],
    ids=lambda value: len(value) if isinstance(value, bytes) else None,
)
def test_no_request_passes_for_another_kind(team, served, key, kind, body, query, cause):
    used = leaves_used("product.key")
    answer = team.http(served, "POST", f"/keys/product/sign/{kind}", content=body, params=query)
    assert answer.status_code == 400 and cause in answer.json()["message"]
    assert leaves_used("product.key") == used


def test_a_release_key_needs_release(team, served):
    key = f"{served.url}/keys/release"
    fails(9, "pass --release", *team.signing(key))
    assert ok(*team.signing(key, "--release", "--json")).json["leaf"] == 0


def test_the_policy_and_a_dry_run(team, served):
    key = f"{served.url}/keys/ruled"
    ok(*team.signing(key, "-v", "2.0.0", "--dry-run"))
    assert leaves_used(key) == 0
    ok(*team.signing(key, "-v", "2.0.0"))
    for options in (["-v", "2.0.0"], ["-v", "1.0.0"], ["-v", "1.0.0", "--dry-run"]):
        fails(9, "policy", *team.signing(key, *options))
    assert leaves_used(key) == 1


def test_every_leaf_signs_and_then_the_key_is_exhausted(team, served):
    key = f"{served.url}/keys/small"
    signer = hbs_sign.open_signer(key)
    leaves = [signer.public.leaf(signer.sign(b"file %d" % number)) for number in range(32)]
    assert leaves == list(range(32))
    assert ok("status", "-k", key, "--json").json["standing"] == "exhausted"
    assert signer.public.leaf(signer.sign(b"file 31")) == 31
    assert 'hbs_leaves_left{key="small"} 0.0' in team.http(served, "GET", "/metrics").text
    fails(8, "exhausted", *team.signing(key))


def test_a_wrong_answer_yields_no_image(team, served):
    described = team.http(served, "GET", "/keys/product").json()
    other = team.http(served, "POST", "/keys/product/sign/image", content=hashed_image(b"other"))
    answers = {
        "is not valid": other.json(),
        "it has 3 bytes": {"signature": base64.b64encode(b"\xff\xfe\xfd").decode()},
        "is not a signature": {"signature": "?"},
        "did not answer as a signing server does": ["signature"],
    }
    Path("out.bin").unlink(missing_ok=True)
    with Site(team.authority) as faulty:
        for cause, answer in answers.items():
            faulty.pages = {"/keys/product": described, "/keys/product/sign/image": answer}
            fails(11, cause, *team.signing(f"{faulty.url}/keys/product"))
            assert not Path("out.bin").exists()


def test_a_public_key_pins_the_servers(team, key):
    ok("sign", "-k", "product.pem", *team.signing(key)[1:])
    fails(2, "one hash-based signature", "sign", "-k", "small.pem", *team.signing(key)[1:])


def test_slips(team, served, key, monkeypatch):
    fails(2, "always with TLS", "status", "-k", key.replace("https", "http"))
    fails(2, "https://HOST/keys/NAME", "status", "-k", served.url)
    assert (
        "hunter2" not in fails(2, "no user", "getpub", "-k", key.replace("//", "//a:hunter2@")).err
    )
    fails(2, "--state does not apply", "status", "-k", key, "--state", "other.state")
    fails(2, "--state does not apply", *team.signing(key, "--state", "other.state"))
    fails(2, "the server tunes", *team.signing(key, "--tune", 8, "--tune-device", "gpu"))
    fails(2, "the server tunes", *team.signing(key, "--tune-device", "gpu"))
    fails(2, "the server tunes", "sign-file", "-k", key, "--tune-device", "gpu", "app.bin", "sig")
    fails(2, "not a key on a signing server", "approve", "-k", "product.key")
    fails(5, "needs a key file", "retire", "-k", key, "--yes")
    with monkeypatch.context() as patch:
        patch.setenv("HBS_CLIENT_CERT", "product.pem")
        fails(5, "HBS_CLIENT_CERT must name", "status", "-k", key)
    with monkeypatch.context() as patch:
        patch.setenv("HBS_TOKEN", "one\nX-Other: two")
        fails(2, "HBS_TOKEN must hold one token", "status", "-k", key)
    monkeypatch.delenv("HBS_CA_FILE")
    fails(11, "HBS_CA_FILE names", "status", "-k", key)
