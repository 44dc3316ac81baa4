"""What a team can revoke through an ordinary update, and the lists that must change nothing."""

import hashlib
import re

import pytest
from harness import damage
from harness.fleet import Unit
from harness.signer import RefusedError, sign_tool

from hbs_sign.keys.keyfile import read_key
from hbs_sign.schemes import PrivateKey, Tuning
from hbs_sign.support.message import Message

KEYS = ("owner", "product", "radio")


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        capsys.readouterr()
        try:
            sign_tool(*arguments)
        except RefusedError:
            assert arguments[0] == "audit", "only a finding is no failure"
        return re.search(r"revoked_leaves = \[[][\d, ]*\]", "".join(capsys.readouterr()))[0]

    return run


def with_the_leaf_of(other, image, key):
    """`image`, signed again as a signer would that was restored from a backup."""
    file = read_key(key)
    leaf = file.public.leaf(damage.value_of(other, *damage.SIGNATURES))
    digest = Message(damage.value_of(image, damage.SHA256))
    signature = PrivateKey(file.public, file.unlock(None)).sign(leaf, digest, Tuning(bits=0))
    return damage.edit(image, damage.SIGNATURES, lambda _: signature.data)


def test_revokes_one_release_and_then_all_before_one(unit, fleet, shipped, printed):
    first, vulnerable, mended = (fleet.release(f"1.{minor}.0") for minor in (1, 2, 3))
    for release in (first, vulnerable, mended):
        release.image()
    leaves = ("trust", "leaves", "--key", fleet.key("product"))

    one = fleet.signed(2, *KEYS, product_line=printed(*leaves, "--version", "1.2.0"))
    assert unit.update(fleet.release("2.0.0", "product", one)) == ("2.0.0", 2)
    unit.assert_refuses(vulnerable, "revoked leaf")
    assert unit.update(first) == ("1.1.0", 2)

    older = fleet.signed(3, *KEYS, product_line=printed(*leaves, "--before", "1.3.0"))
    assert unit.update(fleet.release("3.0.0", "product", older)) == ("3.0.0", 3)
    for release in (shipped[1], first, vulnerable):
        unit.assert_refuses(release, "revoked leaf")
    unit.offer(mended)
    assert unit.restart() == ("1.3.0", 3)


def test_revokes_a_reused_leaf_and_keeps_the_key(unit, fleet, signer, printed):
    twice = [fleet.release(version) for version in ("1.4.0", "1.5.0")]
    files = [signer.new_path(".bin") for _ in twice]
    files[0].write_bytes(twice[0].image())
    twice[1].images[0] = with_the_leaf_of(twice[0].image(), twice[1].image(), fleet.key("product"))
    files[1].write_bytes(twice[1].image())
    unit.offer(twice[1], permanent=True)
    assert unit.restart() == ("1.5.0", 1)

    line = printed("audit", "--key", fleet.key("product"), *files)
    healing = fleet.signed(2, *KEYS, product_line=line)
    assert unit.update(fleet.release("2.0.0", "product", healing)) == ("2.0.0", 2)
    for release in twice:
        unit.assert_refuses(release, "revoked leaf")


def test_revokes_one_channel(unit, fleet, signer, printed):
    root = fleet.keys["root"] = signer.new_key(kind="hss-sha256-h5-w4+h5-w4")
    passphrase = signer.new_path(".txt")
    passphrase.write_text("a passphrase that only this test knows")
    for name in ("north", "south"):
        export, fleet.keys[name] = signer.new_path(".export"), signer.new_path(".key")
        handing_over = ("--name", name, "--channel-passphrase-file", passphrase, "-o", export)
        sign_tool("delegate", "--key", root, *handing_over)
        sign_tool("import", "--key", fleet.keys[name], "--passphrase-file", passphrase, export)
    line = printed("trust", "leaves", "--key", root, "--channel", "north")
    listed = fleet.signed(2, "owner", "root", "radio", root_line=line)

    unlock = ["--passphrase-file", passphrase]
    assert unit.update(fleet.release("2.0.0", "south", listed, options=unlock)) == ("2.0.0", 2)
    unit.assert_refuses(fleet.release("9.0.0", "north", options=unlock), "revoked leaf")


def test_follows_a_change_of_owner_that_it_slept_through(unit, fleet, rotation):
    handover = fleet.signed(3, "heir", "successor", "radio")
    newest = fleet.signed(40, "heir", "fifth", "radio", by="heir")
    # Without the handover, nothing tells the device who the heir is.
    assert unit.assert_refuses(fleet.release("5.0.0", "fifth", newest), "untrusted key") == 1
    chained = fleet.release("5.0.0", "fifth", rotation, handover, newest)
    assert unit.update(chained) == ("5.0.0", 40)
    former = fleet.signed(41, *KEYS)
    assert unit.assert_refuses(fleet.release("9.0.0", "product", former), "untrusted key") == 40


@pytest.fixture(scope="module")
def after_rotation(connected_device, probe, shipped, rotated):
    """The flash of a device that has revoked the key `product`."""
    if probe is None:
        pytest.skip("only the emulator can read the flash")
    unit = Unit(connected_device, probe)
    unit.manufacture(*shipped)
    assert unit.update(rotated) == ("2.0.0", 2)
    return unit.flash


def changed(fleet):
    """The owner's signature of another list."""
    genuine = fleet.signed(3, "owner", "successor", "radio").read_bytes()
    wanted = fleet.signed(3, *KEYS, by="product").read_bytes()
    size = int.from_bytes(genuine[52:56], "little")
    return wanted[:size] + genuine[size:]


#: Each brings the revoked key back, and then the cause that MCUboot logs.
BAD_LISTS = {
    "older": (lambda fleet: fleet.signed(1, *KEYS).read_bytes(), None),
    "same_serial": (lambda fleet: fleet.signed(2, *KEYS).read_bytes(), None),
    "foreign": (lambda fleet: fleet.signed(3, *KEYS, product="valve").read_bytes(), "foreign list"),
    "by_an_image_key": (
        lambda fleet: fleet.signed(3, *KEYS, by="successor").read_bytes(),
        "key lacks the right",
    ),
    "changed": (changed, "bad signature"),
    "cut_short": (lambda fleet: fleet.signed(3, *KEYS).read_bytes()[:-4], ""),
}


@pytest.mark.parametrize("kind", BAD_LISTS)
def test_a_bad_list_weakens_nothing(device, emulator, fleet, after_rotation, kind):
    make, cause = BAD_LISTS[kind]
    carrying = ["--custom-tlv", "0x48a5", f"0x{make(fleet).hex()}"]
    unit = Unit(device, emulator)
    unit.flash = after_rotation
    assert unit.assert_refuses(fleet.release("9.0.0", options=carrying), "untrusted key") == 2
    assert cause is None or f"trust list was ignored: {cause}" in unit.console

    # Nor is it stored from an installed image that the device does accept.
    accepted = fleet.release("4.0.0", "successor", options=carrying).image()
    unit.write(device.build.slot(0).offset, accepted)
    assert unit.restart() == ("4.0.0", 2)


def test_a_list_cannot_be_stripped(unit, fleet):
    carrier = fleet.release("2.0.0", "product", fleet.signed(2, "owner", "product", "radio"))
    hashed, tlvs = damage.split(carrier.image())
    bare = hashed[:10] + bytes(2) + hashed[12 : -damage.protected_size(hashed)]
    tlvs[0] = (damage.SHA256, hashlib.sha256(bare).digest())
    carrier.images[0] = damage.join(bare, tlvs)
    assert unit.assert_refuses(carrier, "bad signature") == 1
