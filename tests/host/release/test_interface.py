"""A program written against the release keeps working: what it could name is still there."""

import functools
import re
import shlex
from pathlib import Path

import pytest

from tests.support import release
from tests.support.firmware import IMAGE, firmware
from tests.support.release import TODAY

OPTIONS = f"{shlex.join(IMAGE)} --tune 4"

# What a release script might run, in order. The fields and the exit codes that are expected of
# each line are whatever the release gives.
SESSION = f"""
keygen -t hss-sha256-h5-w2+h5-w2 -k p.key
keygen -t lms-sha256-h5-w2 -k release.key --release
sign -k p.key {OPTIONS} a.bin a.out
sign -k p.key {shlex.join(IMAGE)} --vector-to-sign digest a.bin a.digest
create -k p.key {OPTIONS} b.bin b.out
sign-file -k p.key --tune 4 a.bin a.sig
verify -k p.key a.out
verify a.out
verify-file -k p.key a.bin a.sig
inspect -k p.key a.out
plan -t lms-sha256-h5-w4
split -k p.key --leaves 4 -o one.export
split -k p.key --leaves 4 -o two.export
delegate -k p.key --name sensors -o channel.export
import --dry-run -k q.key one.export
import -k q.key one.export
move -k q.key -o back.export
merge -k p.key back.export
recover -k p.key --skip 1 --yes
status -k p.key
log -k p.key
audit -k p.key a.out b.out
verify -k release.key a.out
status
verify-file -k p.key a.bin missing.sig
keygen -t lms-sha256-h5-w2 -k p.key
status -k missing.key
status -k p.key --state missing.state
import -k r.key one.export
split -k p.key --leaves 5000 -o big.export
sign -k release.key {OPTIONS} a.bin c.out
audit -k release.key a.out
sign -k p.key {shlex.join(IMAGE)} --signer-command false a.bin c.out
sign -k p.pem {shlex.join(IMAGE)} --signer-command false a.bin c.out
recover -k p.key --yes two.export
retire -k p.key --yes --reason done
""".strip().splitlines()


@functools.cache
def describe(version):
    outcome = version.python(Path(__file__).with_name("describe.py"), version.tree)
    assert outcome.code == 0, outcome.err
    return outcome.json


def breaks(released, later):
    """What a program could rely on in the release, and cannot in the later version."""
    old, new = describe(released), describe(later)
    # A public class has helpers of its own. Only the members that the manual named are promised.
    manual = (released.tree / "docs/python-api.md").read_text(encoding="utf-8")
    members = (re.fullmatch(r"hbs_sign\.[A-Z]\w+\.(\w+)", fact) for fact in old["offers"])
    internal = {found[0] for found in members if found and not re.search(f"`{found[1]}`", manual)}
    lost = set(old["offers"]) - set(new["offers"]) - internal
    for name, demands in old["demands"].items():
        added = set(new["demands"].get(name, ())) - set(demands)
        lost.update(f"{name} works without {demand}" for demand in added)
    return lost


def fields(value, path=""):
    """The path and the type of everything in a JSON document."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield f"{path}.{name}"
            yield from fields(member, f"{path}.{name}")
    elif isinstance(value, list):
        for member in value:
            yield from fields(member, f"{path}[]")
    elif value is not None:
        number = type(value) in (int, float)
        yield f"{path} is a {'number' if number else type(value).__name__}"


def answers(version, folder, lines):
    """Run a session in a new folder, and say what a script could read from each command."""
    folder.mkdir()
    found = set()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        Path("a.bin").write_bytes(firmware(seed=1))
        Path("b.bin").write_bytes(firmware(seed=2))
        for line in lines:
            outcome = version.run(*shlex.split(line), "--json")
            facts = [f"exit {outcome.code}", *fields(outcome.json)]
            facts += [f"error {outcome.json['error']}"] if "error" in outcome.json else []
            found.update(f"{line}: {fact}" for fact in facts)
            if not Path("p.pem").exists():
                assert version.run("getpub", "-k", "p.key", "-e", "pem", "-o", "p.pem").code == 0
        table = version.run("keytable", "-k", "p.pem", "--out-dir", "table")
        found.update(f"keytable: {fact}" for fact in fields(table.json))
    return found


def test_every_name_of_the_release_still_exists(released):
    assert not sorted(breaks(released, TODAY))


def test_every_json_field_and_exit_code_of_the_release_is_still_given(released, folder):
    expected = answers(released, folder / "released", SESSION)
    assert not sorted(expected - answers(TODAY, folder / "today", SESSION))

    # The session leaves out no command that gave JSON, and no exit code.
    offers = "\n".join(describe(released)["offers"])
    succeeded = {fact.split()[0] for fact in expected if fact.endswith(": exit 0")}
    assert succeeded == set(re.findall(r"^sign-tool (\S+) --json", offers, re.MULTILINE))
    codes = {fact.split()[-1] for fact in expected if ": exit " in fact}
    assert codes == {"0", *re.findall(r"exits with (\d+)", offers)}


def test_each_kind_of_break_is_noticed(released, altered):
    cli, include = "packages/hbs_sign/cli", "tree/bootloader/hbs/include/hbs"
    later = altered(
        (f"{cli}/group.py", '"keyinfo": (', '"key-info": ('),
        (f"{cli}/state_report.py", '"-n", "--last"', '"--last"'),
        (f"{cli}/state_transfer.py", '["user", "tpm"]', '["user"]'),
        (f"{cli}/state_transfer.py", '"--reason",', '"--reason", required=True,'),
        ("packages/hbs_sign/errors.py", "exit_code = 8", "exit_code = 12"),
        ("packages/hbs_sign/errors.py", "RollbackError(StateError)", "RollbackError(Exception)"),
        ("packages/hbs_sign/__init__.py", '    "verify_file",\n', ""),
        ("packages/hbs_sign/api.py", 'encoding: str = "pem"', "form: str"),
        ("packages/hbs_sign/signers.py", "def detached(", "def bare("),
        (f"{include}/hbs.h", "0x48A1", "0x48B1"),
        (f"{include}/hbs.h", "HBS_HBS_H", "HBS_H"),
        (f"{include}/hbs.h", "\tuint16_t size;", "\tuint32_t size;"),
        (f"{include}/sha256.h", "void hbs_sha256_init(struct hbs_sha256 *hash);", ""),
        ("tree/bootloader/hbs/src/image.c", "hbs_image_verify(", "hbs_image_verify2("),
        ("tree/bootloader/mcuboot/sysbuild/Kconfig", "config BOOT_HBS_TUNE", "config TUNE"),
        ("tree/sign-tool/west/hbs_sign_command.py", 'add("--domain"', 'add("--image"'),
        ("tree/tests/soak/soak.mk", "soak: |", "soaking: |"),
    )
    assert breaks(released, later) >= {
        "sign-tool keyinfo",
        "sign-tool log -n takes 1",
        "sign-tool import --witness accepts tpm",
        "sign-tool retire works without --reason",
        "hbs_sign.errors.ExhaustedError exits with 8",
        "hbs_sign.errors.RollbackError is a StateError",
        "hbs_sign.verify_file",
        "hbs_sign.export_public_key(encoding=)",
        "hbs_sign.export_public_key works without form",
        "hbs_sign.SignResult.detached",
        f"HBS_SCHEME_HSS is {0x48A1}",
        "hbs.h defines HBS_HBS_H",
        "struct hbs_key has uint16_t size at 1",
        "sha256.h declares void hbs_sha256_init (struct hbs_sha256 *)",
        "the library defines hbs_image_verify",
        "SB_CONFIG_BOOT_HBS_TUNE int",
        "west hbs-sign --domain takes a value",
        "make soak",
    }


def test_a_changed_field_or_exit_code_is_noticed(released, altered, folder):
    later = altered(
        ("packages/hbs_sign/cli/keygen.py", '"protected":', '"encrypted":'),
        ("packages/hbs_sign/cli/keygen.py", '"release": release', '"release": str(release)'),
        ("packages/hbs_sign/errors.py", "exit_code = 5", "exit_code = 3"),
    )
    lines = [SESSION[0], "status -k missing.key"]
    lost = answers(released, folder / "old", lines) - answers(later, folder / "new", lines)
    assert {fact.partition(": ")[2] for fact in lost} == {
        *(".protected", ".protected is a bool", ".release is a bool", "exit 5")
    }


@pytest.mark.parametrize(("ci", "verdict"), [("true", pytest.fail), ("", pytest.skip)])
def test_without_history_ci_fails_and_others_skip(ci, verdict, monkeypatch):
    monkeypatch.setattr(release, "COMMIT", "0" * 40)
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match="unshallow") as raised:
        release.released()
    assert raised.type is verdict.Exception
