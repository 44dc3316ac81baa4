"""`sign-tool plan`, on a machine of made-up speed, and its model against the real verifier."""

import shutil
import sys

import pytest

from hbs_sign.planning import CORES, Target, speed, verify_cost
from hbs_sign.planning.plot import duration
from hbs_sign.schemes import parse_type, standard_types
from tests.support import tool
from tools.bench.costs import bench_arguments
from tools.bench.fit_cycles import MODELS, metered
from tools.m4.meter import K64F, STM32F4
from tools.rigs.signers import DIGEST

LEAF_STEP_SECONDS = 25e-9
COUNTER_SECONDS = 2**-25


@pytest.fixture
def steady_machine(monkeypatch):
    def leaf_seconds(kind, hash, ots):
        return LEAF_STEP_SECONDS * (ots.chains << ots.bits if ots else 3)

    monkeypatch.setenv("HBS_THREADS", "2")
    monkeypatch.setattr(speed, "_leaf_seconds", leaf_seconds)
    monkeypatch.setattr(speed, "_counter_seconds", lambda hash, bits: COUNTER_SECONDS)


def plan(*options):
    return tool.ok("plan", "--json", *options).json["candidates"]


def test_candidates_meet_every_need_and_the_fastest_is_first(steady_machine):
    found = plan("--releases", 32_769, "--room", "3K", "--sign-time", "1m", "--keygen-time", "30s")
    for candidate in found:
        assert candidate["capacity"] > 32_768
        assert candidate["signature_size"] < 3072
        assert candidate["keygen_seconds"] <= 30
        assert candidate["tuned"]["bits"] == 31  # 32 s on two threads, and one more is 64 s
        assert candidate["tuned"]["steps"] == parse_type(candidate["key_type"]).expected_steps(31)
    times = [candidate["tuned"]["verify_ms"] for candidate in found]
    assert times == sorted(times)
    names = {candidate["key_type"] for candidate in found}
    assert {"lms-sha256-h20-w4", "xmss-sha2-16-256", "hss-sha256-h10-w8+h10-w8"} <= names
    assert "lms-sha256-h20-w8" not in names


def test_room_is_exactly_what_a_tuned_image_needs(steady_machine, tmp_path):
    key, firmware, image = (tmp_path / name for name in ("a.key", "app.bin", "signed.bin"))
    firmware.write_bytes(bytes(1000))
    tool.ok("keygen", "-t", "lms-sha256-h5-w4", "-k", key)
    layout = ["-v", "1.0.0", "-H", "512", "--pad-header", "-S", "0x10000"]
    tool.ok("sign", "-k", key, "--tune", 1, *layout, firmware, image)
    room = image.stat().st_size - 1512
    asked = ["-t", "lms-sha256-h5-w4", "--releases", 32, "--room"]
    assert plan(*asked, room)[0]["shortfalls"] == []
    assert plan(*asked, room - 1)[0]["shortfalls"] == ["too large"]


def test_named_types_are_shown_with_what_they_fail(steady_machine):
    text = tool.ok("plan", "-t", "XMSS-SHA2_10_256", "-t", "lms-sha256-h25-w8").out
    xmss, lms = (
        next(line for line in text.splitlines() if name in line) for name in ("xmss", "h25")
    )
    assert xmss.endswith("too few signatures") and lms.endswith("slow to generate")
    assert "--tune 24" in text


def test_only_a_stateless_key_outlasts_every_stateful_one(steady_machine):
    found = plan("--releases", 2**201, "--all")
    assert len(found) == 12
    assert all(one["capacity"] is None and one["tuned"]["bits"] == 0 for one in found)


def test_the_board_its_clock_and_the_image_set_the_time(steady_machine):
    asked = ["plan", "--json", "-t", "lms-sha256-h15-w4", "--board", "stm32f4_disco"]
    usual, halved = (
        tool.ok(*asked, "--image-size", "0x40000", *mhz).json for mhz in ([], ["--mhz", 84])
    )
    assert 40 < usual["image_ms"] == halved["image_ms"] / 2 < 60
    small = tool.ok(*asked, "--profile", "small").json
    first, second, third = (
        one["candidates"][0]["tuned"]["verify_ms"] for one in (usual, halved, small)
    )
    assert first == second / 2 < third


def test_any_board_is_planned_from_its_core_and_clock(steady_machine):
    asked = ["plan", "-t", "lms-sha256-h15-w4", "--image-size", "64K", "--mhz", 48, "--core"]
    found = {core: tool.ok(*asked, core, "--json").json for core in CORES}
    times = {core: one["candidates"][0]["untuned"]["verify_ms"] for core, one in found.items()}
    assert times["cortex-m33"] < times["cortex-m4"] == times["cortex-m3"] < times["cortex-m0plus"]
    assert found["cortex-m4"]["image_ms"] < found["rv32imc"]["image_ms"]
    for core, one in found.items():
        assert (one["board"], one["core"], one["mhz"]) == (core, core, 48)
        assert ("instructions" in one["basis"]) == (core not in ("cortex-m3", "cortex-m4"))
    text = tool.ok(*asked, "cortex-m0plus", "--board", "rpi_pico").out
    assert "rpi_pico with a cortex-m0plus at 48 MHz, fast profile (only a count of inst" in text


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--board", "rpi_pico"], "give --core and --mhz"),
        (["--core", "cortex-m7"], "has no usual clock"),
        (["--core", "cortex-m7", "--mhz", 400, "--board", "frdm_k64f"], "a model of its own"),
    ],
)
def test_a_target_that_is_not_clear_is_refused(options, complaint):
    tool.fails(2, complaint, "plan", *options)


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml")])
def test_plot(steady_machine, tmp_path, name, start):
    tool.ok("plan", "-t", "lms-sha256-h15-w4", "-t", "slh-dsa-sha2-128s", "--plot", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_plot_without_matplotlib(steady_machine, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    tool.fails(2, "needs matplotlib", "plan", "--plot", tmp_path / "a.png")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("cause", "options"),
    [
        ("too large", ["--room", "500"]),
        ("positive amount", ["--sign-time", "soon"]),
        ("positive amount", ["--sign-time", "0"]),
        ("positive amount", ["--room", "4 miles"]),
        ("must end in", ["--plot", "plan.doc"]),
        ("unknown key type", ["-t", "rsa-2048"]),
        ("--releases", ["--releases", "0"]),
    ],
)
def test_impossible_requests(steady_machine, cause, options):
    tool.fails(2, cause, "plan", *options)


def test_measuring_this_machine_gives_a_time_for_each_kind_of_tree():
    measured = speed.Speed()
    for name in ("hss-sha256-h10-w4+h5-w2", "xmss-sha2-10-256", "slh-dsa-sha2-128f"):
        assert measured.keygen(parse_type(name)) > 0 < measured.signing(parse_type(name))


def test_every_type_has_a_cost():
    assert all(verify_cost(one, None).cycles > 100_000 for one in standard_types().values())


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.00123, "1.2 ms"), (1.26, "1.3 s"), (600, "10 min"), (200_000, "2.3 days")],
)
def test_durations(seconds, text):
    assert duration(seconds) == text


# The model was fitted to other types than these. It is furthest off, by a tenth, for W = 1.
@pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="needs arm-none-eabi-gcc")
@pytest.mark.parametrize(
    ("name", "target", "flash"),
    [
        ("lms-sha256-192-h5-w1", Target("frdm_k64f"), K64F),
        ("lms-sha256-h5-w2", Target("nucleo_f429zi", "small"), STM32F4),
        ("hss-sha256-h5-w4+h5-w8", Target("stm32f4_disco"), STM32F4),
        ("xmssmt-sha2-20-4-256", Target("stm32f4_disco"), STM32F4),
    ],
)
def test_the_model_is_within_an_eighth_of_the_emulated_verifier(name, target, flash):
    measured, steps = metered(name, target.profile, flash, 8)
    cost = verify_cost(parse_type(name), steps, target)
    assert cost.cycles == pytest.approx(measured.flash_cycles, rel=0.125), "run make fit-cycles"
    assert cost.blocks == pytest.approx(measured.sha256_blocks, rel=0.1)


@pytest.mark.skipif(
    not all(map(shutil.which, ["arm-none-eabi-gcc", "clang"])), reason="needs both cross-compilers"
)
@pytest.mark.parametrize("core", ["cortex-m0plus", "cortex-m33", "cortex-m4", "rv32imc"])
def test_the_model_of_a_core_is_within_an_eighth_of_the_emulated_verifier(core):
    name = "lms-sha256-h5-w2"
    steps = bench_arguments(name, DIGEST, 0)[1]
    cost = verify_cost(parse_type(name), steps, Target("any", mhz=1, core=core))
    assert cost.cycles == pytest.approx(MODELS[CORES[core]].verification(name, "fast"), rel=0.125)
