"""The key-state commands as a release script calls them."""

import re
from pathlib import Path

import pytest

import hbs_sign
from hbs_sign.errors import AuditError, SignToolError, UsageError
from tests.support.state_sites import TWO_LEVELS


@pytest.fixture(autouse=True)
def key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hbs_sign.generate_key("key", TWO_LEVELS, passphrase=b"words")
    Path("file").write_text("release")


def test_a_script_manages_a_key_and_nothing_is_printed(capfd):
    secret = {"passphrase": b"words"}
    channel = hbs_sign.delegate_channel("key", "channel", "sensors", **secret)
    assert (channel.leaves, channel.count, channel.remaining) == ([[992, 1023]], 32, 992)
    hbs_sign.split_key("key", "reserve", 2, **secret)
    assert hbs_sign.import_key("site", "reserve", dry_run=True, **secret).count == 2
    hbs_sign.import_key("site", "reserve", passphrase=lambda: b"words")
    hbs_sign.sign_file("site", "file", "signature", **secret)
    hbs_sign.move_key("site", "back", **secret)
    assert hbs_sign.merge_export("key", "back", **secret).remaining == 991
    assert hbs_sign.recover_key("key", skip=1, confirm=True, **secret).remaining == 990

    status = hbs_sign.key_status("key")
    assert (status.used, status.remaining) == (1, hbs_sign.remaining_signatures("key"))
    assert [line.outcome for line in hbs_sign.read_log("key", last=1).log] == ["recovered"]
    assert hbs_sign.audit_releases("key", heads=[status.log_head], **secret).logs[0].sealed
    assert hbs_sign.retire_key("key", "done", confirm=True, **secret).count == 990
    assert capfd.readouterr() == ("", "")


def test_a_failed_audit_raises_with_its_report():
    with pytest.raises(AuditError) as raised:
        hbs_sign.audit_releases("key", ["file"])
    assert [finding.kind for finding in raised.value.report.findings] == ["invalid"]


def test_a_question_goes_to_the_caller_s_function():
    questions = []
    with pytest.raises(UsageError, match="Confirm with `confirm`"):
        hbs_sign.retire_key("key", confirm=questions.append, passphrase=b"words")
    assert questions == ["Retire key, so that it never signs again?"]
    assert hbs_sign.key_status("key").standing == "active"


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda: hbs_sign.key_status("key", state="absent"), "`state`"),
        (lambda: hbs_sign.key_status("key", state="key"), "`state`"),
        (lambda: hbs_sign.read_log("key", last=0), "`last`"),
        (lambda: hbs_sign.split_key("key", "out", passphrase=b"words"), "`leaves`"),
        (lambda: hbs_sign.delegate_channel("key", "out", passphrase=b"words"), "`name`"),
        (lambda: hbs_sign.recover_key("key"), "`from_witness`"),
    ],
)
def test_errors_name_arguments_and_not_flags(call, argument):
    with pytest.raises(SignToolError, match=argument) as raised:
        call()
    assert not re.search(r" --\w|`sign-tool ", str(raised.value))
