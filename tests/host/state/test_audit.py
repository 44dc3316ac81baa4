"""The log, and what an audit finds in it and in released images."""

import hashlib
import shutil
import subprocess

import pytest

import hbs_sign
from hbs_sign.image import read_signed
from hbs_sign.ledger import host
from hbs_sign.support.message import Message
from tests.support import tool
from tests.support.state_sites import (
    STATELESS,
    TWO_LEVELS,
    Site,
    rewrite_log,
    signature_over_another_root,
)
from tools.rigs.sites import IMAGE


def findings(result):
    kinds = sorted({finding["kind"] for finding in result.json["findings"]})
    assert result.code == (10 if kinds else 0)
    return kinds


def public_audit(site, *arguments, ledgers=()):
    public = site.folder.parent / "public.pem"
    public.write_bytes(hbs_sign.export_public_key(site.key))
    states = [word for each in ledgers for word in ("--state", each.state or each.ledger)]
    return tool.run("audit", "--json", "-k", public, *states, *arguments)


def test_the_log_tells_who_signed_what_and_how(site, tmp_path):
    before = host.timestamp()
    image = read_signed(site.sign_image(tmp_path / "a.bin", bits=5))
    line = site.do("log")["log"][-1]
    assert before <= line["time"] <= host.timestamp()
    assert (line["user"], line["host"]) == (host.user_name(), host.host_name())
    assert (line["leaf"], line["outcome"], line["digest"]) == (0, "signed", image.digest.hex())
    assert (line["details"]["version"], line["details"]["tuning"]["bits"]) == ("1.2.3+0", 5)
    text = site.run("log", "-n", 1).out
    assert f"leaf=0 digest={image.digest.hex()} version=1.2.3+0 tune=5" in text
    assert text.count("\n") == 1


def test_honest_releases_pass_with_either_key(site, tmp_path):
    images = [site.sign_image(tmp_path / f"{n}.bin", b"firmware", bits=n) for n in range(3)]
    images.append(shutil.copy(images[0], tmp_path / "same.bin"))
    report = site.do("audit", "--head", site.status().log_head, *images)
    assert (report["images"], report["logs"][0]["sealed"]) == (4, True)
    assert findings(public_audit(site, *images, ledgers=[site])) == []
    assert findings(public_audit(site, *images)) == []
    assert "No problem found" in site.run("audit").out


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE hbs_records SET body = replace(body, '1.2.3', '9.9.9') WHERE $KEY AND number = 3",
        "UPDATE hbs_records SET signature = substr(signature, 2) WHERE $KEY AND number = 3",
        "DELETE FROM hbs_records WHERE $KEY AND number = 1",
        "DELETE FROM hbs_records WHERE $KEY AND number IN (2, 3)",
        "DELETE FROM hbs_records WHERE $KEY AND number > 3",
    ],
)
def test_an_edited_log_is_found_with_the_public_key(site, tmp_path, edit):
    for name in "ab":
        site.sign_image(tmp_path / f"{name}.bin")
    site.sql(edit)
    assert findings(public_audit(site, ledgers=[site])) == ["tampering"]
    assert site.run("log").code == 6


def test_a_rechained_log_is_found_by_the_seal_or_a_noted_head(site, tmp_path):
    site.sign_image(tmp_path / "a.bin")
    head = site.status().log_head
    rewrite_log(site, "1.2.3", "9.9.9")
    site.lose_witness()
    assert findings(public_audit(site, ledgers=[site])) == []
    assert findings(public_audit(site, "--head", head, ledgers=[site])) == ["tampering"]
    assert findings(site.run("audit", "--json")) == ["tampering"]


def test_an_image_that_a_restored_ledger_forgot_is_reported(site, tmp_path):
    backup = site.back_up()
    image = site.sign_image(tmp_path / "a.bin")
    site.restore(backup)
    assert findings(site.run("audit", "--json", image)) == ["rollback", "unknown"]


@pytest.mark.parametrize(("payload", "bits"), [(b"another", 0), (b"firmware", 4)])
def test_reuse_after_a_restored_disk_shows_in_the_images(local, tmp_path, payload, bits):
    clone = Site(tmp_path, "clone")
    shutil.copytree(local.create().folder, clone.folder, dirs_exist_ok=True)
    shutil.copytree(local.home, clone.home)
    first = local.sign_image(tmp_path / "a.bin", b"firmware")
    second = clone.sign_image(tmp_path / "b.bin", payload, bits)
    result = public_audit(local, first, second)
    assert findings(result) == ["reuse"]
    assert all(name in result.json["findings"][0]["text"] for name in ("leaf 0", "a.bin", "b.bin"))
    assert findings(public_audit(local, ledgers=[local, clone])) == ["reuse"]


def test_an_image_from_before_a_recovery_is_explained(site, tmp_path):
    reserve, image = site.split(8, tmp_path / "reserve"), site.sign_image(tmp_path / "a.bin")
    site.lose_ledger()
    site.do("recover", reserve)
    result = site.run("audit", image)
    assert "predates the recovery" in result.out
    assert "1 unknown" in result.err


def test_two_roots_under_one_upper_leaf_show_in_the_images(local, tmp_path):
    local.create(TWO_LEVELS)
    first, second = (local.sign_image(tmp_path / name) for name in ("a.bin", "b.bin"))
    image = read_signed(second)
    faulty = signature_over_another_root(local, 1, Message(image.digest))
    second.write_bytes(second.read_bytes().replace(image.signature, faulty.data))
    (finding,) = public_audit(local, first, second).json["findings"]
    assert (finding["kind"], "upper one-time key" in finding["text"]) == ("reuse", True)


def test_sites_are_audited_together(site, make_site, tmp_path):
    second, third = make_site("second"), make_site("third")
    copy = shutil.copy(site.split(8, tmp_path / "export"), tmp_path / "copy")
    second.do("import", tmp_path / "export")
    image = second.sign_image(tmp_path / "a.bin")
    assert "left with export" in site.run("audit", image).out
    assert findings(public_audit(site, image, ledgers=[site, second])) == []
    third.do("import", copy)  # no ledger and no witness here has seen the first import
    assert findings(public_audit(site, ledgers=[second, third])) == ["reuse"]


def test_a_channel_is_audited_with_the_root_s_public_key(make_site, tmp_path):
    root, channel = make_site("first").create(TWO_LEVELS), make_site("second")
    root.do("delegate", "--name", "sensors", "-o", tmp_path / "export")
    channel.do("import", tmp_path / "export")
    images = [root.sign_image(tmp_path / "a.bin"), channel.sign_image(tmp_path / "b.bin")]
    assert findings(public_audit(root, *images, ledgers=[root, channel])) == []
    assert findings(public_audit(root, *images, ledgers=[root])) == ["unknown"]


def test_what_this_key_did_not_sign_is_invalid(site, local, tmp_path):
    foreign = local.create().sign_image(tmp_path / "foreign.bin")
    good = site.sign_image(tmp_path / "good.bin").read_bytes()
    paths = [foreign, tmp_path / "missing.bin"]
    for position in (33, len(good) - 1):
        paths.append(tmp_path / f"{position}.bin")
        paths[-1].write_bytes(good[:position] + bytes([good[position] ^ 1]) + good[position + 1 :])
    result = site.run("audit", "--json", *paths)
    assert [finding["kind"] for finding in result.json["findings"]] == ["invalid"] * 4


def test_a_public_key_alone_has_nothing_to_audit(local):
    assert public_audit(local.create()).code == 2


def test_a_payload_that_the_encrypted_flag_hides_is_not_passed(local, tmp_path):
    image = local.create().sign_image(tmp_path / "a.bin")
    data = bytearray(image.read_bytes())
    data[16] |= 4
    data[33] ^= 1
    image.write_bytes(data)
    assert findings(local.run("audit", "--json", image)) == ["unchecked"]


def test_a_hybrid_image_needs_both_its_keys_in_any_order(local, tmp_path):
    signer, stranger = (tmp_path / f"{name}.pem" for name in ("signer", "stranger"))
    for path in (signer, stranger):
        hbs_sign.generate_key(path, "ecdsa-p256")
    plain, hybrid = local.create().sign_image(tmp_path / "plain.bin"), tmp_path / "hybrid.bin"
    (tmp_path / "firmware").write_text("firmware")
    with local.here():
        options = {"classical_key": signer, "tuning": hbs_sign.Tuning()}
        hbs_sign.sign_image(local.key, tmp_path / "firmware", hybrid, IMAGE, **options)

    assert findings(local.run("audit", "--json", hybrid)) == ["unchecked"]
    assert findings(local.run("audit", "--json", "-k", stranger, hybrid)) == ["invalid"]
    for one, other in ((signer, stranger), (stranger, signer)):
        report = local.do("audit", "-k", one, "-k", other, plain, hybrid)
        signed = {key["key"]: key["images"] for key in report["keys"]}
        assert signed == {str(local.key): 2, str(signer): 1, str(stranger): 0}


def test_several_keys_are_audited_together_and_none_is_ignored(site, make_site, local, tmp_path):
    spare = make_site("second").create()
    sites = [site, spare, local.create(STATELESS)]
    images = [each.sign_image(tmp_path / f"{each.name}.bin") for each in sites]
    others = ["-k", spare.key, "-k", local.key]
    result = public_audit(site, *others, *images, ledgers=[spare, site])
    assert findings(result) == []
    assert [(key["images"], key["logs"]) for key in result.json["keys"]] == [(1, 1), (1, 1), (1, 0)]
    named = [] if site.state else ["--state", site.ledger]
    assert "no log of it was checked" in site.run("audit", *named, *others, *images).out
    assert findings(public_audit(site, "-k", spare.key, *images, ledgers=[site])) == ["invalid"]
    assert public_audit(site, "-k", spare.key, ledgers=[site, local]).code == 6

    spare.sql("DELETE FROM hbs_records WHERE $KEY AND number = 2")
    assert findings(public_audit(site, *others, ledgers=[site, spare])) == ["tampering"]


def test_signatures_that_no_release_accounts_for_are_listed(site, tmp_path):
    released, hidden = (site.sign_image(tmp_path / name) for name in ("a.bin", "b.bin"))
    site.sign(b"some file")
    report = site.do("audit", released)
    digests = [read_signed(hidden).digest.hex(), hashlib.sha256(b"some file").hexdigest()]
    assert [(each["leaf"], each["digest"]) for each in report["unaccounted"]] == [
        *enumerate(digests, 1)
    ]
    assert report["logs"][0]["unverified"] == 1
    assert f"leaf=1 digest={digests[0]} version=1.2.3" in site.run("audit", released).out
    assert site.do("audit")["unaccounted"] == []


def test_the_order_of_the_ledgers_does_not_change_the_verdict(local, tmp_path):
    old = shutil.copy(local.create().ledger, tmp_path / "old")
    local.sign()

    def verdicts(*ledgers):
        return [
            findings(local.run("audit", "--json", "--state", one, "--state", other))
            for one, other in (ledgers, ledgers[::-1])
        ]

    assert verdicts(old, local.ledger) == [[], []]
    assert findings(local.run("audit", "--json", "--state", old)) == ["rollback"]
    newer = shutil.copy(local.ledger, tmp_path / "newer")
    shutil.copy(old, local.ledger)
    assert verdicts(newer, local.ledger) == [["rollback"], ["rollback"]]


def test_an_image_may_come_through_a_pipe(local, tmp_path):
    image = local.create().sign_image(tmp_path / "a.bin")
    with local.here():
        command = [*tool.PROCESS, "audit", "-k", local.key, "-"]
        done = subprocess.run(command, input=image.read_bytes(), capture_output=True, check=True)
    assert b"Images checked: 1\nNo problem found" in done.stdout


def test_a_url_that_is_taken_for_an_image_keeps_its_password(local):
    result = local.create().run("audit", "--json", "postgresql://me:hunter2@db/keys")
    assert findings(result) == ["invalid"]
    assert "hunter2" not in result.out + result.err
