"""Each thing that an owner can do with a list, judged by the device's own code."""

import contextlib
from pathlib import Path

import pytest

import hbs_sign
from hbs_sign.support.message import Message
from tests.support.firmware import IMAGE
from tests.support.tool import fails, ok, run
from tests.support.trust import keygen, signed_list, write_list

USUAL = {"owner": "trust bootloader", "product": "images"}


def device(*stored):
    return ("verify", "--trust", "1.toml", *(word for path in stored for word in ("--trust", path)))


def revoking(line, key="product"):
    """List 2, with a line that sign-tool printed pasted under the last key."""
    source = write_list(2, {"owner": "trust", key: "images"})
    source.write_text(source.read_text().replace("]\nrevoked_leaves = []", "]") + line)
    ok("trust", "sign", "-k", "owner.key", "--previous", "1.toml", source, "2.bin")
    return "2.bin"


def smuggling(*lists):
    """Options that carry lists without the checks of --trust."""
    return "--custom-tlv", "0x48a5", "0x" + b"".join(path.read_bytes() for path in lists).hex()


def test_one_update_brings_a_new_key_and_revokes_the_old_one(release):
    old, listed = release("product", "1"), signed_list(2, {"owner": "trust", "spare": "images"})
    new, stripped = release("spare", "2", "--trust", listed), release("spare", "3")

    assert ok(*device(), "--json", old).json["trust"]["serial"] == 1
    verdict = hbs_sign.verify_trusted(["1.toml"], new)
    assert (verdict.serial, verdict.carried, verdict.role) == (2, True, "image:0")
    fails(1, "1.toml does not name the signing key", *device(), stripped)

    fails(1, "2.bin does not name the signing key", *device(listed), old)
    for image in (new, stripped):
        passed = ok(*device(listed), image)
        assert "Trust list: 2 of sensor, stored" in passed.out and passed.err == ""


def test_a_device_that_skipped_releases_follows_two_changes_of_owner(release):
    keygen("buyer")
    lists = [
        signed_list(2, {"spare": "trust", "product": "images"}),
        signed_list(3, {"spare": "trust", "product": ("images", [30])}, by="spare"),
        signed_list(4, {"buyer": "trust", "product": ("images", [30])}, by="spare"),
        signed_list(5, {"buyer": "trust images"}, by="buyer"),
    ]
    image = release("buyer", "5", *(word for n in (0, 2, 3) for word in ("--trust", lists[n])))
    for count in range(5):
        passed = ok(*device(*lists[:count]), "--json", image)
        assert (passed.json["trust"]["serial"], passed.err) == (5, "")
    fails(1, "a device ignores list 5", *device(), release("buyer", "6", "--trust", lists[3]))
    # The first owner has no say any more.
    usurped = release("product", "7", "--trust", signed_list(9, USUAL))
    fails(1, "a device ignores list 9", *device(*lists), usurped)


def test_no_other_list_brings_a_revoked_key_back(release):
    older, current = signed_list(2, USUAL), signed_list(3, {"owner": "trust", "spare": "images"})
    Path("changed.bin").write_bytes(older.read_bytes().replace(b"\2\0\0\0", b"\7\0\0\0", 1))
    Path("cut.bin").write_bytes(older.read_bytes()[:-1])
    attempts = {
        "does not name": older,
        "not above": signed_list(3, USUAL, name="twin"),
        "product 'lamp'": signed_list(4, USUAL, product="lamp"),
        "but not trust lists": signed_list(5, USUAL, by="spare"),
        "is not valid": Path("changed.bin"),
        "cut short": Path("cut.bin"),
    }
    plain = release("product", "1")
    for cause, listed in attempts.items():
        fails(1, cause, *device(current), release("product", "2", *smuggling(listed)))
        # A list that is ignored does not stop an image whose key is trusted.
        ok(*device(current), release("spare", "2", *smuggling(listed)))
        assert run(*device(current, listed), plain).code == (3 if cause == "cut short" else 1)


def test_a_radio_vendors_key_cannot_sign_the_application(release):
    write_list(1, USUAL | {"spare": "image:1"})
    radio = release("spare", "1")
    ok(*device(), "--image-number", 1, radio)
    fails(1, "lets spare.pem sign image 1, but not image 0", *device(), radio)
    named = release("product", "1", "--image-number", 1)
    assert ok(*device(), "--json", named).json["trust"]["role"] == "image:1"
    fails(1, "not signed for the role image:0", *device(), "--image-number", 0, named)


def test_a_bootloader_and_an_application_cannot_pass_for_each_other(release):
    write_list(1, {"owner": "trust bootloader images"})
    loader = release("owner", "1", "--role", "bootloader", "--product", "sensor")
    ok(*device(), loader)
    fails(1, "role image:0", *device(), "--role", "application", loader)
    fails(1, "role bootloader", *device(), "--role", "bootloader", release("owner", "2"))
    for options in ((), ("--role", "bootloader")):
        foreign = release("owner", "3", *options, "--product", "lamp")
        fails(1, "for the product 'lamp'", *device(), foreign)


@pytest.mark.parametrize(
    ("choice", "refused"),
    [
        (("--version", "1.1"), ["1.1.0", "1.1.0+7"]),
        (("--version", "1.1.0+7", "--version", "2"), ["1.1.0+7", "2.0.0"]),
        (("--before", "1.10"), ["1.0.0", "1.1.0", "1.1.0+7", "1.9.1"]),
        (("product-2.0.0.img",), ["2.0.0"]),
    ],
)
def test_releases_are_revoked_by_their_leaves(release, choice, refused):
    versions = ["1.0.0", "1.1.0", "1.1.0+7", "2.0.0", "1.9.1", "1.10.0"]
    images = {version: release("product", version) for version in versions}
    listed = revoking(ok("trust", "leaves", "-k", "product.key", *choice).out)
    outcomes = {version: run(*device(listed), image) for version, image in images.items()}
    assert [version for version in versions if outcomes[version].code] == refused
    assert all("revokes leaf" in outcomes[version].err for version in refused)


def test_a_channel_is_revoked_and_the_others_go_on(release):
    keygen("root", key_type="hss-sha256-h5-w4+h5-w4")
    write_list(1, {"owner": "trust", "root": "images"})
    for name in ("lost", "kept"):
        ok("delegate", "-k", "root.key", "--name", name, "-o", f"{name}.export")
        ok("import", "-k", f"{name}.key", f"{name}.export")
    line = ok("trust", "leaves", "-k", "root.key", "--channel", "lost").out
    assert line == "revoked_leaves = [[992, 1023]]\n"
    listed = revoking(line, "root")
    fails(1, "revokes leaf 992", *device(listed), release("lost", "1"))
    ok(*device(), release("kept", "1", "--trust", listed))
    fails(9, "use another key", "sign", "-k", "lost.key", *IMAGE, "--trust", listed, "app.bin", "x")


def test_leaves_that_cannot_be_found(release):
    image = release("product", "1")
    keygen("stateless", key_type="slh-dsa-sha2-128f")
    leaves = ("trust", "leaves", "-k", "product.key")
    fails(2, "name an image", *leaves)
    fails(3, "no release 2", *leaves, "--version", "2")
    fails(3, "no release below 1", *leaves, "--before", "1")
    fails(3, "no channel named 'a'", *leaves, "--channel", "a")
    fails(2, "is not MAJOR", *leaves, "--before", "one")
    fails(1, "not signed by spare.pem", "trust", "leaves", "-k", "spare.pem", image)
    fails(2, "leave it out", "trust", "leaves", "-k", "stateless.key", "--version", "1")
    ok("sign-file", "-k", "product.key", "app.bin", "app.sig")
    assert "no version for leaves 1" in ok(*leaves, "--before", "2").err


@contextlib.contextmanager
def snapshot_of(key):
    """The accident that no ledger can notice: the whole machine is restored afterwards."""
    status = hbs_sign.key_status(f"{key}.key")
    saved = {path: path.read_bytes() for path in map(Path, (status.ledger, status.witness))}
    yield
    for path, content in saved.items():
        path.write_bytes(content)


def test_the_line_that_audit_prints_heals_a_reused_leaf(release):
    sound = release("product", "1")
    with snapshot_of("product"):
        twice = [release("product", "2")]
    twice.append(release("product", "3"))

    audit = run("audit", "-k", "product.pem", sound, *twice)
    assert (audit.code, audit.out.splitlines()[-1]) == (10, "revoked_leaves = [1]")
    listed = revoking(audit.out.splitlines()[-1])
    for image in twice:
        fails(1, "revokes leaf 1", *device(listed), image)
    ok(*device(listed), sound)
    ok(*device(), release("product", "4", "--trust", listed))


def test_audit_accounts_for_lists(release):
    with snapshot_of("owner"):
        forgotten = signed_list(4, USUAL)
    two, three = signed_list(2, USUAL), signed_list(3, USUAL)
    image = release("product", "1", "--trust", two)
    audit = ("audit", "--json", "-k", "owner.key", "-k", "product.key", image)
    assert [each["leaf"] for each in ok(*audit).json["unaccounted"]] == [1]
    assert ok(*audit, three).json["unaccounted"] == []

    report = run(*audit, forgotten).json
    assert sorted(finding["kind"] for finding in report["findings"]) == ["reuse", "unknown"]
    assert [(r["key"], r["leaves"]) for r in report["revocations"]] == [("owner.key", [[0, 0]])]


def test_hybrid_encrypted_and_changed_images(release):
    keygen("ecdsa", key_type="ecdsa-p256")
    carry = ("--trust", signed_list(2, {"owner": "trust", "spare": "images"}))
    hybrid = release("spare", "1", "-k", "ecdsa.key", *carry)
    ok(*device(), "-k", "ecdsa.pem", hybrid)
    fails(1, "classical signature was not checked", *device(), hybrid)
    fails(2, "only a list can trust", *device(), "-k", "spare.pem", hybrid)
    fails(2, "needs --trust", "verify", "-k", "spare.pem", "--image-number", 1, hybrid)

    encrypt = (*carry, "--encrypt", "ecdsa.pem")
    fails(1, "--clear", *device(), release("spare", "2", *encrypt))
    clear = release("spare", "2", *encrypt, "--clear")
    ok(*device(), clear)

    data = bytearray(release("product", "3").read_bytes())
    for place, cause in ((600, "changed after signing"), (-1, "signature is not valid")):
        data[place] ^= 1
        Path("changed.img").write_bytes(data)
        fails(1, cause, *device(), "changed.img")
        data[place] ^= 1


def test_the_factory_hex_is_a_store_that_the_device_reads(release):
    ok("trust", "factory", "--address", "0x1c000", "--size", "0x4000", "1.toml", "trust.hex")
    ok("verify", "--trust", "trust.hex", release("product", "1"))
    fails(1, "does not name", "verify", "--trust", "trust.hex", release("spare", "1"))


def test_revoking_old_releases_spares_the_bootloader(release):
    """A device never stores a list that revokes its MCUboot, so the releases would stay valid."""
    write_list(1, {"owner": "trust", "product": "images bootloader"})
    leaves = ("trust", "leaves", "-k", "product.key")
    release("product", "1", "--role", "bootloader", "--product", "sensor")
    assert ok(*leaves, "--version", "1").out == "revoked_leaves = [0]\n"
    release("product", "1")
    for choice in (("--version", "1"), ("--before", "2")):
        found = ok(*leaves, *choice)
        assert found.out == "revoked_leaves = [1]\n" and "leaves 0 signed bootloaders" in found.err
    release("product", "1.5", "--image-number", 1)
    assert "several images" in ok(*leaves, "--before", "2").err
    assert "several images" not in ok(*leaves, "--before", "1.5").err


def test_a_logged_version_that_is_no_number_hides_no_other(release):
    hbs_sign.open_signer("product.key").issue(Message(b"build"), "nightly")
    release("product", "1")
    found = ok("trust", "leaves", "-k", "product.key", "--before", "2")
    assert found.out == "revoked_leaves = [1]\n" and "no version for leaves 0" in found.err


@pytest.mark.parametrize("way", [(), ("--dry-run",), ("--vector-to-sign", "digest")])
def test_a_list_or_a_role_given_as_a_custom_tlv_is_known_to_be_unchecked(way):
    for tag, value, advice in (("0x48a5", "x", "--trust"), ("0x48a6", "x", "--role")):
        options = "--tune", 0, *IMAGE, *way, "--custom-tlv", tag, value
        signed = ok("sign", "-k", "product.key", *options, "app.bin", "x")
        assert f"--custom-tlv {tag}" in signed.err and advice in signed.err
