"""A key of a draft set, from keygen to its last signature."""

from dataclasses import replace

import pytest

from hbs_sign.errors import ExhaustedError
from hbs_sign.schemes import parse_type, slh_dsa, verifier
from hbs_sign.schemes.keytype import Level
from tests.support.firmware import IMAGE, firmware
from tests.support.tool import fails, ok
from tools.rigs.signers import draft_sample

NAME = "slh-dsa-sha2-128-24"


@pytest.fixture
def tiny(monkeypatch):
    """The set with trees of four levels and a limit of two, which the C verifier does not know."""
    real = parse_type(NAME)
    shrunk = replace(real, known_levels=(Level(4, real.ots),), fors_height=4)
    monkeypatch.setitem(slh_dsa.SlhDsaType.drafts(), NAME, shrunk)
    monkeypatch.setattr(slh_dsa, "_DRAFT_SIGNATURES", 2)
    monkeypatch.setattr(verifier, "verify", lambda *_: None)


def test_keygen_needs_consent_and_leaves_nothing_without_it(tmp_path):
    command = "keygen", "-t", NAME, "-k", tmp_path / "a.key"
    fails(2, "pass --draft", *command)
    fails(2, "cannot keep a compact state", *command, "--draft", "--compact")
    assert not list(tmp_path.glob("a.key*"))


def test_the_log_counts_signatures_up_to_the_limit(tiny, tmp_path):
    key, file = tmp_path / "a.key", tmp_path / "file"

    def sign(text):
        file.write_text(text)
        return "sign-file", "-k", key, file, tmp_path / "sig", "--json"

    def counts():
        status = ok("status", "-k", key, "--json").json
        return [status[name] for name in ("capacity", "used", "remaining", "standing")]

    made = ok("keygen", "-t", NAME, "-k", key, "--draft")
    assert "Never copy" not in made.out
    assert counts() == [2, 0, 2, "active"]
    assert [ok(*sign(text)).json["remaining"] for text in "ab"] == [1, 0]
    fails(ExhaustedError.exit_code, "has made the 2 signatures", *sign("c"))
    file.write_bytes(firmware())
    rehearsal = "sign", "-k", key, *IMAGE, "--dry-run", file, tmp_path / "signed.bin"
    fails(ExhaustedError.exit_code, "has made the 2 signatures", *rehearsal)
    assert ok(*sign("a")).json["reused"]
    assert counts() == [2, 2, 0, "exhausted"]
    ok("getpub", "-k", key, "-e", "pem", "-o", tmp_path / "a.pem")
    fails(2, "stateless, so no witness", "status", "-k", tmp_path / "a.pem")
    assert (
        ok("status", "-k", tmp_path / "a.pem", "--state", f"{key}.state", "--json").json["used"]
        == 2
    )


@pytest.mark.parametrize("name", slh_dsa.SlhDsaType.drafts())
def test_a_public_key_keeps_its_set_through_pem(name, tmp_path):
    public, signature = draft_sample(name, b"text")
    raw, pem, file, sig = (tmp_path / part for part in ("raw", "key.pem", "file", "sig"))
    raw.write_bytes(public.raw), file.write_bytes(b"text"), sig.write_bytes(signature.data)
    ok("getpub", "-k", raw, "--scheme", name, "-e", "pem", "-o", pem)
    assert ok("verify-file", "-k", pem, file, sig, "--json").json["key_type"] == name
    assert public.type.oid.startswith("2.25.")


def test_plan_lists_a_draft_only_on_request():
    def listed(*options):
        found = ok("plan", "--sign-time", "1h", "--keygen-time", "9h", "--json", *options).json
        return {each["key_type"]: each["capacity"] for each in found["candidates"]}

    assert NAME not in listed()
    assert listed("--draft")[NAME] == 2**24
