"""What `west hbs-sign` writes, and what that costs."""

import json
import shlex
import shutil
import sys

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils
from intelhex import IntelHex

from tests.support.build_folder import Keys, Workspace, python, succeed, tool, write
from tests.support.firmware import IMAGE, content, dissect

BOTH = ["zephyr.signed.bin", "zephyr.signed.hex"]


def test_a_hybrid_build_is_signed_elsewhere_with_both_private_keys(hybrid, keys):
    assert "-k KEY -k KEY" in succeed(hybrid.build_step())
    assert not hybrid.signed()

    used = keys.used()
    hybrid.build = hybrid.build.rename(hybrid.top / "another place")
    succeed(hybrid.sign("-d", hybrid.build, *keys.options("ecdsa", "product")))
    for file in BOTH:
        hybrid.verify("product", "ecdsa", file=file)
    assert keys.used() == used + 1
    succeed(hybrid.build_step())
    assert hybrid.signed() == BOTH


def test_a_public_classical_key_stops_the_signing_and_not_the_build(hybrid, keys):
    hybrid.write_recipe("--key", keys.public("ecdsa"), key=keys.private("product"))
    used = keys.used()
    assert "public classical key" in succeed(hybrid.build_step())
    assert "ecdsa.pem is a public key" in hybrid.sign().stderr
    assert keys.used() == used
    succeed(hybrid.sign(*keys.options("ecdsa")))
    hybrid.verify("product", "ecdsa")


def test_two_keys_of_one_kind_are_refused(plain, keys):
    assert "two hash-based keys" in plain.sign(*keys.options("product", "spare")).stderr
    assert not plain.signed()


def test_both_signatures_of_a_hybrid_image_can_come_from_files(hybrid, keys):
    succeed(hybrid.sign("--export-digest", "app.digest"))
    digest = hybrid.top / "app.digest"
    tool("sign-file", "-k", keys.private("spare"), "--tune", "4", digest, hybrid.top / "app.sig")
    key = serialization.load_pem_private_key(keys.private("ecdsa").read_bytes(), None)
    signature = key.sign(digest.read_bytes(), ec.ECDSA(utils.Prehashed(hashes.SHA256())))
    (hybrid.top / "ecdsa.sig").write_bytes(signature)

    attach = ["--fix-sig", "app.sig", "--fix-sig-pubkey", keys.public("spare")]
    attach += ["--fix-sig", "ecdsa.sig", "--fix-sig-pubkey", keys.public("ecdsa")]
    succeed(hybrid.sign("--", *attach))
    hybrid.verify("spare", "ecdsa")


def test_an_encrypted_output_has_a_digest_and_a_signature_of_its_own(plain, keys):
    recipe = plain.file("hbs-sign.recipe")
    source = "<dir>/zephyr.hex\n"
    encrypt = f"--encrypt\n{keys.public('other')}\n"
    recipe.write_text(recipe.read_text().replace(source, encrypt + source))
    succeed(plain.sign("--export-digest", "app.digest"))

    attach = ["--", "--fix-sig", "app.sig"]
    for name in ("app", "app.encrypted"):
        assert f"{name}.sig" in plain.sign(*attach).stderr
        assert not plain.signed()
        files = [plain.top / f"{name}.{suffix}" for suffix in ("digest", "sig")]
        tool("sign-file", "-k", keys.private("product"), "--tune", "4", *files)
    succeed(plain.sign(*attach))
    assert plain.signed() == BOTH


def test_the_classical_image_suits_imgtool_and_lasts_as_long_as_its_firmware(hybrid, keys):
    used = keys.used()
    succeed(hybrid.sign(*keys.options("product", "ecdsa"), "--classical-only"))
    classical = [name.replace(".", ".classical.", 1) for name in BOTH]
    assert hybrid.signed() == classical
    assert keys.used() == used

    ours, theirs = hybrid.file(classical[0]), hybrid.top / "stock.bin"
    imgtool = ["-m", "imgtool.main"]
    key = keys.options("ecdsa")
    succeed(python(*imgtool, "sign", *key, *IMAGE, hybrid.file("zephyr.bin"), theirs))
    succeed(python(*imgtool, "verify", *key, ours))
    hashed, tlvs, _ = dissect(content(ours))
    stock_hashed, stock_tlvs, _ = dissect(content(theirs))
    assert (hashed, tlvs[:-1]) == (stock_hashed, stock_tlvs[:-1])

    hybrid.build_step()
    assert hybrid.signed() == classical
    hybrid.link(seed="changed")
    hybrid.build_step()
    assert not hybrid.signed()


def test_older_devices_may_have_a_key_that_the_build_has_dropped(plain, keys):
    assert "without a classical key" in plain.sign("--classical-only").stderr
    succeed(plain.sign("--classical-only", *keys.options("ecdsa")))
    plain.verify("ecdsa", file="zephyr.classical.signed.bin")


def test_an_external_signer_is_asked_once_for_each_digest(plain, keys):
    calls, script = plain.top / "calls", plain.top / "signer.py"
    write(
        script,
        "import sys, pathlib, hbs_sign",
        "digest = sys.stdin.buffer.read()",
        f"print(digest.hex(), file=open({str(calls)!r}, 'a'))",
        "pathlib.Path('digest').write_bytes(digest)",
        f"hbs_sign.sign_file({str(keys.private('product'))!r}, 'digest', 'signature')",
        "sys.stdout.buffer.write(pathlib.Path('signature').read_bytes())",
    )
    signer = ["--", "--signer-command", shlex.join([sys.executable, str(script)])]
    assert "cannot be tuned" not in plain.sign(*signer).stderr
    succeed(plain.sign(*signer))
    plain.verify("product", file="zephyr.signed.hex")
    assert len(calls.read_text().split()) == 1

    plain.link(seed="changed")
    succeed(plain.sign(*signer))
    assert len(set(calls.read_text().split())) == 2


def test_a_failing_signer_does_not_get_its_command_line_printed(plain):
    result = plain.sign("--", "--signer-command", "false --pin 31415")
    assert result.returncode
    assert "31415" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("options", "capped"),
    [
        (["--tune-time", "0.2"], False),
        (["--", "--tune-time", "0.2"], False),
        (["--tune-time", "0.2", "--tune", "4"], True),
    ],
)
def test_the_builds_tuning_does_not_cap_a_time_limit(plain, keys, options, capped):
    used = keys.used()
    succeed(plain.sign(*keys.options("product"), *options))
    assert keys.used() == used + 1
    log = tool("log", "-k", keys.private("product"), "-n", "1", "--json")
    tuning = json.dumps({"bits": 4 * capped, "seconds": 0.2}, separators=(",", ":"))[1:-1]
    assert tuning in "".join(log.split())


def test_the_merged_hex_file_follows_the_signed_files(tmp_path, keys):
    workspace = Workspace(tmp_path, keys)
    write(workspace.build / "zephyr/.config", "SB_CONFIG_MERGED_HEX_FILES=y")
    merged = workspace.build / "merged_board_soc.hex"
    for name in ("product", "spare"):
        succeed(workspace.sign(*keys.options(name)))
        parts = [workspace.file("zephyr.hex", "mcuboot"), workspace.file("zephyr.signed.hex")]
        bootloader, application = (IntelHex(str(part)).todict() for part in parts)
        assert IntelHex(str(merged)).todict() == bootloader | application

    workspace.link(seed="changed")
    workspace.build_step()
    succeed(python(workspace.top / "module/sign-tool/west/build_step.py", "merge", workspace.build))
    assert not merged.exists()


def test_as_west_sign_it_takes_zephyrs_options(plain, keys):
    succeed(plain.west("config", "alias.sign", "hbs-sign"))
    tool_options = ["-t", "imgtool", "-p", shutil.which("false"), "-q"]
    key = ["--", "--key", keys.private("product")]
    output = plain.west(
        "sign", *tool_options, "--no-hex", "-B", "../out.bin", *key, cwd=plain.build
    )
    assert succeed(output) == ""
    assert not plain.signed()
    tool("verify", "-k", keys.public("product"), plain.top / "out.bin")

    succeed(plain.west("sign", *key))
    assert plain.signed() == BOTH


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-d", "nowhere"], "not a build folder"),
        (["--domain", "mcuboot"], "no image named mcuboot"),
        (["--export-digest", "digest"], "--domain from app, second"),
        (["--", "--fix-sig", "app.sig"], "--domain from app, second"),
        (["--no-bin", "--no-hex"], "neither a bin nor a hex"),
        (["--state", "here"], "after --"),
        (["--", "--key"], "expected one argument"),
        (["-k", "missing.key"], "missing.key"),
        (["--bootloader", "missing.bin"], "missing.bin"),
    ],
)
def test_bad_input_is_named(tmp_path, keys, options, cause):
    result = Workspace(tmp_path, keys, images=("app", "second")).sign(*options)
    assert result.returncode
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_a_policy_tells_a_builds_images_apart_and_a_dry_run_signs_nothing(tmp_path):
    keys = Keys(tmp_path)
    both = Workspace(tmp_path / "top", keys, images=("app", "app_slot1"))
    write(tmp_path / "policy.toml", 'images = ["app", "app_slot1"]')
    tool("policy", "-k", keys.private("product"), tmp_path / "policy.toml")

    assert "image_name=app_slot1" in succeed(both.sign(*keys.options("product"), "--dry-run"))
    assert not both.signed() and keys.used() == 0
    succeed(both.sign(*keys.options("product")))
    both.link(seed="changed")
    assert both.sign(*keys.options("product")).returncode == 9 and keys.used() == 2
