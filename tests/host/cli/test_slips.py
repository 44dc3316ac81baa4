"""Easy slips with options and keys get one line, or the evident meaning, and cost no leaf."""

from pathlib import Path

import pytest

import hbs_sign
from hbs_sign.errors import UsageError
from tests.support.firmware import IMAGE
from tests.support.tool import ok

FILES = ["app.bin", "out.bin"]


def test_imgtools_own_refusal_is_passed_on(refused, classical):
    refused(2, "not supported", "getpriv", "-k", classical["ed25519"])


def test_an_encryption_key_neither_signs_nor_verifies(refused, classical):
    ok("sign", *IMAGE, "app.bin", "plain.bin")
    refused(5, "is for --encrypt", "sign", "-k", classical["x25519"], *IMAGE, *FILES)
    refused(5, "is for --encrypt", "verify", "-k", classical["x25519"], "plain.bin")


def test_a_bad_thread_count_is_found_before_a_leaf_is_taken(refused, key, monkeypatch):
    ok("sign-file", "-k", key, "app.bin", "warm.sig")
    monkeypatch.setenv("HBS_THREADS", "0")
    refused(2, "HBS_THREADS", "sign", "-k", key, "--tune", 1, *IMAGE, *FILES)


@pytest.mark.parametrize("limit", ["bits", "target_steps"])
def test_tuning_takes_whole_numbers(limit):
    with pytest.raises(UsageError, match="integers"):
        hbs_sign.Tuning(**{limit: 8.0})


def test_the_key_of_a_signature_made_elsewhere_does_not_sign(refused, key):
    refused(2, "needs --fix-sig", "sign", "--fix-sig-pubkey", key, *IMAGE, *FILES)


def test_a_folder_is_no_ledger(refused, key, folder):
    refused(2, "is a folder", "status", "-k", key, "--state", folder)


def test_a_bootloader_needs_the_whole_type_of_an_hss_key(refused):
    ok("keygen", "-t", "hss-sha256-h5-w4+h5-w4", "-k", "hss.key")
    ok("getpub", "-k", "hss.key", "-e", "der", "-o", "hss.der")
    refused(5, "Type: line", "keytable", "-k", "hss.der", "--out-dir", "table")


@pytest.mark.parametrize("typed", [True, False])
def test_a_development_key_takes_only_a_passphrase_that_was_asked_for(monkeypatch, typed):
    Path("secret").write_text("a passphrase")
    monkeypatch.setenv("HBS_PASSPHRASE_FILE", "secret")
    option = ["--passphrase-file", "secret"] * typed
    made = ok(
        "keygen", "-t", "lms-sha256-h5-w4", "-k", "dev.key", "--development", "--json", *option
    )
    assert made.json["protected"] == typed


def test_a_stateless_key_audits_images_without_its_log():
    ok("keygen", "-t", "slh-dsa-sha2-128f", "-k", "safe.key")
    ok("sign", "-k", "safe.key", *IMAGE, *FILES)
    Path("safe.key.state").unlink()
    report = ok("audit", "-k", "safe.key", "--json", "out.bin").json
    assert (report["images"], report["logs"], report["findings"]) == (1, [], [])


@pytest.mark.parametrize("command", [("split", "--leaves", 4), ("move",)])
def test_an_export_is_not_sent_to_standard_output(refused, key, command):
    refused(2, "never written to standard output", *command, "-k", key, "-o", "-")
