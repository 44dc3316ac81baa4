"""Release policies: what is refused before a leaf is taken, and what only gets a warning."""

import shutil
import threading
from pathlib import Path

import pytest

import hbs_sign
from hbs_sign.errors import InputError, PolicyError
from hbs_sign.image.release import release_of
from hbs_sign.ledger import signing
from tests.support.firmware import dissect, firmware
from tests.support.tool import fails, leaves_used, ok, run

IDS = "--vid example.com --cid sensor"


def sign(version, more="", *, seed=0, key="a.key", output="out.bin"):
    Path(f"{seed}.bin").write_bytes(firmware(seed=seed))
    options = f"--tune 0 -H 0x200 -S 0x20000 --release -v {version} {more}".split()
    return ["sign", "-k", key, *options, f"{seed}.bin", output]


def set_policy(text="", *options, key="a.key"):
    Path("policy.toml").write_text(text)
    ok("policy", "-k", key, *options, "policy.toml")


BREACHES = [
    (f"-v 2.0.0 -s 1 {IDS}", "version 2.0.0+0 is signed already"),
    (f"-v 1.9.9+7 -s 1 {IDS}", "version 1.9.9+7 is below 2.0.0+0"),
    (f"-v 2.0.1 -s 0 {IDS}", "counter falls from 1 to 0"),
    (f"-v 2.0.1 {IDS}", "counter falls from 1 to none"),
    (f"-v 2.0.1 -s 4294967295 {IDS}", "counter rises from 1 to 4294967295"),
    (f"-v 255.255.65535 -s auto {IDS}", "counter rises from 1 to 4294967295"),
    ("-v 2.0.1 -s 1 --vid example.org --cid sensor", "ID"),
    ("-v 2.0.1 -s 1 --vid example.com --cid radio", "ID"),
    ("-v 2.0.1 -s 1", "ID"),
]


@pytest.mark.parametrize(("options", "cause"), BREACHES)
def test_a_policy_refuses_before_a_leaf_is_taken(refused, options, cause):
    set_policy('vendor = "example.com"\nclasses = ["sensor"]')
    ok(*sign("2.0.0", f"-s 1 {IDS}"))
    refused(9, cause, *sign("0", options, seed=1))
    refused(9, cause, *sign("0", f"{options} --dry-run", seed=1))
    assert ok(*sign("2.0.0+1", f"-s 2 {IDS}", seed=1)).err == ""


@pytest.mark.parametrize(("options", "cause"), BREACHES)
def test_without_one_only_a_release_key_warns(options, cause):
    for mark in ("--release", "--development"):
        ok("keygen", "-t", "lms-sha256-h5-w4", "-k", f"k{mark}", mark)
        assert "policy" not in ok(*sign("2.0.0", f"-s 1 {IDS}", key=f"k{mark}")).err
        warned = ok(*sign("0", options, seed=1, key=f"k{mark}")).err
        assert cause in warned if mark == "--release" else warned == ""


def test_the_first_counter_is_bounded_too(refused):
    set_policy()
    refused(9, "from 0 to 4294967295", *sign("0.0.1", "-s 4294967295"))
    set_policy('min_version = "3.1"\nmin_counter = 40\ncounter_step = 2')
    refused(9, "below min_version", *sign("3.0.9", "-s 40"))
    refused(9, "falls from 40 to 39", *sign("3.1", "-s 39"))
    refused(9, "counter_step is 2", *sign("3.1", "-s 43"))
    ok(*sign("3.1", "-s 42"))


def test_a_counter_can_follow_the_version(refused):
    set_policy('counter_step = "auto"')
    ok(*sign("1.2.3", "-s auto"))
    refused(9, "--security-counter auto", *sign("1.2.4", "-s 16908299"))
    refused(9, "more than one major", *sign("3.0.0", "-s auto"))
    ok(*sign("2.0.0", "-s auto"))


def test_the_files_of_one_release_and_retries_pass(refused, classical):
    encrypt = f"--encrypt {classical['ecdsa-p256']}"
    set_policy()
    ok(*sign("1.0.0"))
    ok(*sign("1.0.0", "--confirm --hex-addr 0", output="out.hex"))
    refused(9, "signed already", *sign("1.0.0", encrypt, seed=1))
    refused(9, "signed already", *sign("1.0.0", f"{encrypt} -s 1"))
    ok(*sign("1.0.0", encrypt))
    refused(9, "signed already", *sign("1.0.0", "--custom-tlv 0xa1 x"))
    ok(*sign("1.1.0", seed=1))
    ok(*sign("1.0.0"))
    assert leaves_used("a.key") == 3
    ok(*sign("1.0.0", "--tune 2"))
    refused(9, "below 1.1.0", *sign("1.0.5"))


def test_a_version_has_at_most_two_slots(refused):
    set_policy()
    ok(*sign("1.0.0", "--rom-fixed 0x10000"))
    refused(9, "signed already", *sign("1.0.0", seed=1))
    ok(*sign("1.0.0", "--rom-fixed 0x80000", seed=1))
    refused(9, "signed already", *sign("1.0.0", "--rom-fixed 0x80000", seed=2))
    refused(9, "signed already", *sign("1.0.0", "--rom-fixed 0x90000", seed=2))


def test_each_image_has_its_own_versions_but_none_can_be_made_up(refused):
    set_policy()
    ok(*sign("5.0.0", "-s 1 --image-name app"))
    refused(9, "list their names", *sign("5.0.0", "-s 1 --image-name net", seed=1))
    refused(9, "signed already", *sign("5.0.0", f"-s 1 {IDS}", seed=1))
    set_policy('images = ["app", "net"]')
    ok(*sign("1.0.0", "--image-name net", seed=1))
    ok(*sign("1.0.0", "--role bootloader --product sensor", seed=2))
    refused(9, "signed already", *sign("1.0.0", "--image-number 1 --image-name net", seed=3))
    refused(9, "below 5.0.0", *sign("4.0.0", "-s 1 --image-number 1 --image-name app"))
    refused(9, "app or net", *sign("6.0.0", "-s 1 --image-name other"))
    refused(9, "no name", *sign("6.0.0", "-s 1"))
    refused(9, "below 5.0.0", *sign("4.0.0", "-s 1 --image-name app"))
    refused(9, "below 1.0.0", *sign("0.9.0", "--role bootloader --product sensor"))


@pytest.mark.parametrize("size", [32, 40])
def test_a_bare_digest_is_no_way_round(refused, size):
    set_policy()
    Path("digest").write_bytes(bytes(size))
    refused(9, "allow_digests", "sign-file", "-k", "a.key", "digest", "sig")
    ok("sign-file", "-k", "a.key", "app.bin", "sig")
    set_policy("allow_digests = true")
    ok("sign-file", "-k", "a.key", "digest", "sig")


@pytest.mark.parametrize("key_type", ["lms-sha256-h5-w4", "slh-dsa-sha2-128f"])
def test_of_parallel_signers_of_one_version_one_wins(key_type, monkeypatch):
    hbs_sign.generate_key("k", key_type)
    set_policy(key="k")
    # All pass the first check before any goes on.
    barrier, outcomes = threading.Barrier(3, timeout=60), []
    monkeypatch.setattr(signing._Steps, "_require_release", lambda *_: barrier.wait())
    options = hbs_sign.ImageOptions(version="1.0.0", header_size=0x200, slot_size=0x20000)

    def attempt(seed):
        Path(f"{seed}.bin").write_bytes(firmware(seed=seed))
        try:
            hbs_sign.sign_image(
                "k", f"{seed}.bin", f"{seed}.out", options, tuning=hbs_sign.Tuning()
            )
            outcomes.append("signed")
        except PolicyError:
            outcomes.append("refused")

    threads = [threading.Thread(target=attempt, args=[seed]) for seed in range(3)]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert sorted(outcomes) == ["refused", "refused", "signed"]
    assert len(list(Path().glob("*.out"))) == 1 and leaves_used("k") in (1, None)


def test_a_new_policy_knows_the_log_and_can_restart(refused):
    ok(*sign("9.0.0", "-s 7"))
    set_policy()
    refused(9, "below 9.0.0", *sign("1.0.0", "-s 7"))
    set_policy("", "--restart")
    ok(*sign("1.0.0"))
    ok("policy", "-k", "a.key", "--remove")
    ok(*sign("1.0.0", seed=1))
    assert ok("log", "-k", "a.key").out.count(" policy ") == 3
    ok("audit", "-k", "a.key", "out.bin")


@pytest.mark.parametrize("way", ["move", "reserve", "witness", "lost home"])
def test_the_policy_outlives_its_ledger(key, way, monkeypatch, tmp_path):
    set_policy()
    ok(*sign("1.0.0"))
    ok("split", "-k", key, "--leaves", 4, "-o", "reserve")
    ok(*sign("2.0.0"))
    if way == "move":
        ok("move", "-k", key, "-o", "moved")
    if way in ("move", "lost home"):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "elsewhere"))
    Path("a.key.state").unlink()
    how = {"move": "import moved", "witness": "recover --from-witness"}.get(way, "recover reserve")
    ok(*how.split(), "-k", key)
    fails(9, "below 1.0.0" if way == "lost home" else "below 2.0.0", *sign("0.9.0"))


def test_a_dry_run_changes_nothing_and_fails_as_the_real_one_would():
    ok("keygen", "-t", "lms-sha256-h5-w4", "-k", "a.key", "--release")
    words = sign("0.0.1", "-s 4294967295 --dry-run")
    shutil.copy("a.key.state", "before")
    outcome = ok(*words, "--json")
    assert "rises from 0 to 4294967295" in outcome.err and not Path("out.bin").exists()
    assert "security_counter=4294967295" in ok(*words).out
    fails(9, "--release", *[word for word in words if word != "--release"])
    fails(3, "do not fit", *words, "-S", "0x1000")
    assert Path("a.key.state").read_bytes() == Path("before").read_bytes()
    real = ok(*[word for word in words if word != "--dry-run"], "--json")
    assert real.json["digest"] == outcome.json["digest"]


def test_the_counter_is_in_log_and_inspect(key):
    ok(*sign("1.0.0", "-s 17"))
    assert "security-counter=17" in ok("log", "-k", key).out
    assert ok("log", "-k", key, "--json").json["log"][-1]["details"]["security_counter"] == 17
    assert "Security counter: 17" in ok("inspect", "out.bin").out
    assert ok("inspect", "out.bin", "--json").json["security_counter"] == 17


def test_an_image_with_two_counters_is_refused(key):
    ok(*sign("1.0.0", "-s 1 --custom-tlv 0xa1 0xffffffff"))
    hashed = dissect(Path("out.bin").read_bytes())[0]
    assert release_of(hashed).security_counter == 1
    with pytest.raises(InputError, match="repeated"):
        release_of(hashed[:-8] + b"\x50" + hashed[-7:])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("counterstep = 1", "no field 'counterstep'"),
        ("counter_step = -1", "counter_step"),
        ('counter_step = "big"', "counter_step"),
        ('min_version = "v1"', "min_version"),
        ('classes = ["sensor"]', "needs a vendor"),
        ('vendor = ""', "a name"),
        ("vendor = ", "policy.toml"),
    ],
)
def test_a_bad_policy_is_refused(refused, text, cause):
    Path("policy.toml").write_text(text)
    refused(3, cause, "policy", "-k", "a.key", "policy.toml")
    assert run("policy", "-k", "a.key").out == "Policy: none\n"
