"""Signing a list, and an image that carries one. Each refusal comes before a leaf is spent."""

import shlex
import sys
from pathlib import Path

import pytest

import hbs_sign
from hbs_sign.errors import PolicyError, UsageError
from tests.support.firmware import IMAGE
from tests.support.tool import fails, leaves_used, ok
from tests.support.trust import keygen, signed_list, write_list

USUAL = {"owner": "trust bootloader", "product": "images"}
SIGN_LIST = ("trust", "sign", "-k", "owner.key")
CHECKED = (*SIGN_LIST, "--previous", "1.toml")
SIGN = ("sign", "-k", "product.key", "--tune", 0, *IMAGE)
FILES = ("app.bin", "out.bin")
ALL = [[0, 31]]


class Token(hbs_sign.Signer):
    """Tells nothing before it signs."""

    def __init__(self, key):
        self.inner = hbs_sign.open_signer(key)

    def public_key(self):
        return self.inner.public_key()

    def sign(self, message):
        return self.inner.sign(message)


@pytest.mark.parametrize(
    ("serial", "keys", "code", "cause"),
    [
        (2, {"product": "images"}, 3, "no key that may sign trust lists"),
        (2, {"owner": "trust"}, 3, "no key that may sign image 0"),
        (2, {"owner": "trust", "product": "image:1"}, 3, "no key that may sign image 0"),
        (2, USUAL | {"owner": ("trust", ALL)}, 3, "every leaf that may sign trust lists"),
        (2, USUAL | {"product": ("images", ALL)}, 3, "every leaf that may sign image 0"),
        (2, USUAL | {"owner": ("trust", [[1, 31]])}, 9, "after leaf 0 it has none"),
        (2**32 - 1, USUAL, 3, "lock its owner out"),
        (2**32 - 2, USUAL, 3, "lock its owner out"),
    ],
)
def test_a_list_that_locks_its_owner_out_is_refused(refused, serial, keys, code, cause):
    refused(code, cause, *SIGN_LIST, write_list(serial, keys), "out.bin")


def test_the_last_leaf_of_the_only_owner_must_name_another(refused):
    ok("recover", "-k", "owner.key", "--skip", 31, "--yes")
    refused(9, "could never be replaced", *CHECKED, write_list(2, USUAL), "2.bin")
    ok(*CHECKED, write_list(2, USUAL | {"spare": "trust"}), "2.bin")


def test_near_the_last_serial_a_list_may_go_up_by_one():
    before, after = write_list(2**32 - 3, USUAL), write_list(2**32 - 2, USUAL)
    ok(*SIGN_LIST, "--previous", before, after, "out.bin")


def test_a_list_that_devices_would_not_follow_is_refused(refused):
    refused(3, "not above the 1 of 1.toml", *CHECKED, write_list(1, USUAL, name="same"), "out.bin")
    refused(3, "for the product 'lamp'", *CHECKED, write_list(2, USUAL, product="lamp"), "out.bin")
    rest = ("--previous", "1.toml", write_list(2, USUAL | {"product": "trust images"}), "out.bin")
    refused(9, "but not trust lists", "trust", "sign", "-k", "product.key", *rest)
    refused(9, "does not name the signing key", "trust", "sign", "-k", "spare.key", *rest)


def test_previous_lists_must_follow_each_other(refused):
    forged = signed_list(2, {"spare": "trust images"}, by="spare")
    history = ("--previous", "1.toml", "--previous", forged)
    later = write_list(3, {"spare": "trust images"})
    refused(
        3, "2.bin does not follow 1.toml", "trust", "sign", "-k", "spare.key", *history, later, "x"
    )


def test_a_revoked_leaf_of_the_owner_is_not_spent_and_the_advice_works(refused):
    keys = USUAL | {"owner": ("trust bootloader", [[1, 4]])}
    command = (*SIGN_LIST, "--previous", signed_list(2, keys), write_list(3, keys), "3.bin")
    refused(9, "recover --skip 4", *command)
    ok("recover", "-k", "owner.key", "--skip", 4, "--yes")
    assert ok(*command, "--json").json["leaf"] == 5


def test_a_scheme_must_be_named_or_reserved_at_the_factory(refused):
    keygen("new", key_type="lms-sha256-192-h5-w4")
    source = write_list(2, USUAL | {"new": "images"})
    refused(3, "the bootloader cannot verify new.pem", *CHECKED, source, "2.bin")

    ok("trust", "factory", "--size", "0x4000", "1.toml", "factory.bin")
    assert (
        "no earlier list shows" in ok(*SIGN_LIST, "--previous", "factory.bin", source, "2.bin").err
    )
    write_list(1, USUAL, reserve=["lms-sha256-192-h20-w8"])
    assert ok(*CHECKED, source, "2.bin").err == ""


def test_nothing_is_reinstated_by_accident(refused):
    history = (*CHECKED, "--previous", signed_list(2, {"owner": ("trust images", [9, 20])}))
    for keys, cause in (
        ({"owner": ("trust images", [9])}, "no longer revokes leaves 20 of owner.pem"),
        ({"owner": ("trust", [9, 20]), "product": "images"}, "names product.pem again"),
    ):
        refused(3, cause, *history, write_list(3, keys), "3.bin")
        ok(*history, "--reinstate", "3.toml", "allowed.bin")


def test_what_cannot_be_checked_or_may_be_meant_gets_a_warning():
    assert "--previous" in ok(*SIGN_LIST, write_list(2, USUAL), "2.bin").err
    before = write_list(2, USUAL | {"spare": "image:1"})
    after = write_list(3, {"owner": "trust", "product": "image:0"})
    warnings = ok(*SIGN_LIST, "--previous", before, after, "3.bin").err
    assert "may sign image 1" in warnings and "may sign bootloaders" in warnings


@pytest.mark.parametrize("output", ["2.toml", "1.toml", "product.pem", "owner.key.state"])
def test_the_output_replaces_no_input(refused, output):
    refused(4, "will not write", *CHECKED, write_list(2, USUAL), output)


def test_a_list_costs_one_leaf_and_the_log_names_it():
    first = signed_list(2, USUAL).read_bytes()
    again = ok(*CHECKED, "2.toml", "again.bin", "--json").json
    assert (again["reused"], Path("again.bin").read_bytes()) == (True, first)
    line = ok("log", "-k", "owner.key").out.splitlines()[-1]
    assert "kind=trust product=sensor serial=2" in line and again["list"]["digest"] in line


def test_a_release_key_needs_the_flag(refused):
    ok("keygen", "-t", "lms-sha256-h5-w4", "-k", "guarded.key", "--release")
    refused(9, "--release", "trust", "sign", "-k", "guarded.key", write_list(2, USUAL), "2.bin")
    ok("trust", "sign", "-k", "guarded.key", "--release", "2.toml", "2.bin")


def test_every_way_to_sign_gives_the_same_list():
    public = ("trust", "sign", "-k", "owner.pem", "--previous", "1.toml")
    ok(*public, "--export-message", write_list(2, USUAL), "2.message")
    assert leaves_used("owner.key") == 0
    ok(*SIGN_LIST, "2.message", "offline.bin")

    script = "import hbs_sign, sys; message = sys.stdin.buffer.read(); "
    script += "sys.stdout.buffer.write(hbs_sign.open_signer('owner.key').sign(message))"
    command = shlex.join([sys.executable, "-c", script])
    ok(*public, "--signer-command", command, "2.toml", "command.bin")
    Path("2.sig").write_bytes(Token("owner.key").sign(Path("2.message").read_bytes()))
    ok(*public, "--fix-sig", "2.sig", "2.toml", "attached.bin")
    hbs_sign.sign_trust_list(Token("owner.key"), "2.toml", "api.bin")

    ways = ("offline", "command", "attached", "api")
    assert len({Path(f"{way}.bin").read_bytes() for way in ways}) == 1
    fails(1, "not valid", *public, "--fix-sig", "2.sig", write_list(3, USUAL), "3.bin")
    fails(2, "only one of", *public, "--fix-sig", "2.sig", "--export-message", "2.toml", "x")
    fails(3, "neither a list's TOML", *SIGN_LIST, "api.bin", "x")


def test_a_tuned_signer_is_refused_before_it_signs():
    signer = hbs_sign.open_signer("owner.key", tuning=hbs_sign.Tuning(bits=4))
    with pytest.raises(UsageError, match="must not be tuned"):
        hbs_sign.sign_trust_list(signer, write_list(2, USUAL), "2.bin")
    assert leaves_used("owner.key") == 0


@pytest.mark.parametrize("content", [b"HBS trust list 1", b"HBS trust list 1" + bytes(16)])
def test_sign_file_refuses_the_label(refused, content):
    Path("file").write_bytes(content)
    refused(3, "trust sign", "sign-file", "-k", "owner.key", "file", "file.sig")


@pytest.mark.parametrize(
    ("keys", "options", "cause"),
    [
        ({"spare": "images"}, (), "does not name the signing key"),
        ({"spare": "images", "product": "trust"}, (), "but not image 0"),
        ({"spare": "images", "product": "image:1"}, (), "--image-number"),
        ({"product": "image:0"}, ("--image-number", 1), "but not image 1"),
        ({"product": "images"}, ("--role", "bootloader"), "but not bootloaders"),
        ({"product": ("images", [[0, 2]])}, (), "revokes leaf 0"),
        ({"spare": "images", "product": ("images", ALL)}, (), "revokes every leaf"),
    ],
)
def test_an_image_that_its_own_list_refuses_is_not_signed(refused, keys, options, cause):
    listed = signed_list(2, {"owner": "trust"} | keys)
    refused(9, cause, *SIGN, "--trust", listed, *options, *FILES)


def test_a_revoked_leaf_from_elsewhere_makes_no_image():
    listed = signed_list(2, USUAL | {"product": ("images", [0, 1])})
    options = hbs_sign.ImageOptions(version="1", header_size=512, slot_size=1 << 17, trust=[listed])
    with pytest.raises(PolicyError, match="revokes leaf 0"):
        hbs_sign.sign_image(Token("product.key"), *FILES, options)
    digest = hbs_sign.image_digest("product.pem", "app.bin", options)
    Path("sig").write_bytes(Token("product.key").sign(digest))
    with pytest.raises(PolicyError, match="revokes leaf 0"):
        hbs_sign.attach_signature("product.pem", "app.bin", "sig", "out.bin", options)
    assert not Path("out.bin").exists()


def test_options_that_do_not_go_together(refused):
    two, three = signed_list(2, USUAL), signed_list(3, USUAL)
    stranger = signed_list(4, USUAL, by="spare")
    Path("changed.bin").write_bytes(three.read_bytes().replace(b"\3\0\0\0", b"\5\0\0\0", 1))
    for code, cause, options in (
        (3, "without a signature", ("--trust", "2.toml")),
        (3, "2.bin does not follow 3.bin", ("--trust", three, "--trust", two)),
        (3, "4.bin does not follow", ("--trust", three, "--trust", stranger)),
        (3, "signature of changed.bin is not valid", ("--trust", two, "--trust", "changed.bin")),
        (2, "is for 'sensor'", ("--trust", two, "--product", "lamp")),
        (2, "give --product", ("--role", "bootloader")),
        (2, "from 0 to 7", ("--image-number", 8)),
        (2, "has no --image-number", ("--role", "bootloader", "--image-number", 0)),
        (2, "is taken", ("--trust", two, "--custom-tlv", "0x48a5", "x")),
    ):
        refused(code, cause, *SIGN, *options, *FILES)
    refused(4, "will not write", *SIGN, "--trust", two, "app.bin", two)


def test_the_size_limit_counts_the_lists(refused, release):
    listed = signed_list(2, USUAL)
    size = release("product", "1").stat().st_size + hbs_sign.show_trust(listed).tlv_size
    refused(3, "1 too many", *SIGN, "--trust", listed, "--max-size", size - 1, *FILES)
    ok(*SIGN, "--trust", listed, "--max-size", size, *FILES)
    assert Path("out.bin").stat().st_size == size


def test_a_chain_that_no_image_can_hold_is_refused(refused):
    chain = [word for serial in range(2, 28) for word in ("--trust", signed_list(serial, USUAL))]
    refused(3, "carry only the newest", *SIGN, *chain, *FILES)


def test_inspect_and_dumpinfo_name_what_an_image_carries(release):
    image = release("owner", "1", "--role", "bootloader", "--trust", signed_list(2, USUAL))
    facts = ok("inspect", "--json", image).json
    assert (facts["trust_serials"], facts["role"], facts["product"]) == (
        [2],
        "bootloader",
        "sensor",
    )
    listing = ok("dumpinfo", image).out
    assert all(word in listing for word in ("HBS_TRUST", "HBS_ROLE", "NON_BOOTABLE"))
    assert "carries no trust list" in ok("trust", "show", release("product", "1")).out


def test_a_classical_twin_has_the_same_image_hash(release):
    keygen("ecdsa", key_type="ecdsa-p256")
    carry = ("--trust", signed_list(2, USUAL))
    digest = hbs_sign.inspect_image(release("product", "1.2.3+4", *carry)).digest
    assert "only a stock MCUboot" in ok("sign", "-k", "ecdsa.key", *IMAGE, *carry, *FILES).err
    assert digest.hex() in ok("verify", "-k", "ecdsa.pem", "out.bin").out
