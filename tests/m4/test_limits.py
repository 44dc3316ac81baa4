"""The limits on cycles and size, and the meter that they rest on. Modelled cycles are exact."""

import importlib.util
import subprocess
import sys

import pytest

from hbs_sign.schemes import parse_type
from tests.m4 import FIRMWARE
from tests.support import vectors
from tools.bench import costs, kernels
from tools.m4.build import CORTEX_M4, bench_elf, build
from tools.m4.meter import K64F, STM32F4, measure
from tools.rigs.signing import sign

# Enough to give a second point on the line of cost against steps.
QUICK_TUNING = 16


def require_gcc_12():
    version = subprocess.check_output([CORTEX_M4[0], "-dumpversion"], text=True).strip()
    if not version.startswith("12."):
        pytest.skip(f"the limits on size are for GCC 12, not {version}")


def line(type_name, profile):
    return costs.cost_line(type_name, profile, QUICK_TUNING)


@pytest.mark.parametrize(("type_name", "profile", "bits"), costs.LIMITS)
def test_cycles(type_name, profile, bits):
    cost = line(type_name, profile).at(parse_type(type_name).expected_steps(bits))
    limit = costs.LIMITS[type_name, profile, bits]
    assert cost.cycles <= limit.cycles
    assert cost.flash_cycles <= limit.flash_cycles
    assert cost.cycles + line(type_name, profile).untuned.fetch_stalls <= limit.cycles


@pytest.mark.parametrize(("type_name", "profile", "bits"), costs.LIMITS)
def test_size(type_name, profile, bits):
    require_gcc_12()
    cost, limit = line(type_name, profile).at(0), costs.LIMITS[type_name, profile, bits]
    assert cost.flash <= limit.flash
    assert cost.stack <= limit.stack


@pytest.mark.parametrize("work", kernels.METERED)
def test_kernel(work):
    cost = kernels.METERED[work].measure()
    assert kernels.METERED[work].allows(cost), cost


def test_slh_dsa():
    cost = line("slh-dsa-sha2-128s", "fast").untuned
    assert 1500 < cost.cycles / cost.sha256_blocks <= costs.SLH_DSA_CYCLES_PER_BLOCK
    require_gcc_12()
    assert cost.stack + cost.ram <= costs.SLH_DSA_STACK


def test_image_hash():
    cost = costs.hash_image(16384)
    assert cost.sha256_blocks == 16384 // 64 + 1
    assert cost.cycles <= costs.IMAGE_CYCLES_PER_BYTE * 16384


def test_lms_hashes_no_block_that_it_does_not_need():
    measured = line("lms-sha256-h10-w4", "fast")
    message, public_key, leaf, path = 2, 34, 1, 2 * 10
    assert (
        measured.untuned.sha256_blocks
        == measured.untuned_steps + message + public_key + leaf + path
    )


def test_the_midstate_saves_a_block_of_each_prf():
    name = "xmss-sha2-10-256"
    stored = line(name, "small")
    anew = costs.cost_line(name, "small", QUICK_TUNING, patches=costs.NO_MIDSTATE)
    prfs = 2 * stored.untuned_steps + 3 * (66 + 10)
    assert anew.untuned.sha256_blocks == stored.untuned.sha256_blocks + prfs


@pytest.fixture(scope="module")
def elf():
    """All of timing.S, which is one section."""
    return build(["mixed"], sources=[FIRMWARE / "timing.S"])


def test_the_meter_on_code_priced_by_hand(elf):
    mixed = measure(elf, "mixed", bytes(16))
    assert (mixed.instructions, mixed.cycles, mixed.stack) == (16, 34, 12)
    straight = measure(elf, "straight", 2)
    assert (straight.result, straight.cycles, straight.flash_cycles) == (42, 41, 41 + 5 + 10 * 2)


def test_the_meter_on_addresses_and_alignment(elf):
    cost = measure(elf, "awkward", bytes(16))
    assert (cost.cycles, cost.fetch_stalls) == (24, 2)


@pytest.mark.parametrize(
    ("flash", "loop", "cached"),
    [(K64F, "loop_128", True), (K64F, "loop_160", False), (STM32F4, "loop_160", True)],
)
def test_a_loop_waits_for_flash_unless_it_fits_the_cache(elf, flash, loop, cached):
    few, many = (measure(elf, loop, passes, flash=flash) for passes in (2, 3))
    assert (many.flash_cycles - many.cycles == few.flash_cycles - few.cycles) == cached


def test_metering_a_conditional_load_from_flash_does_not_change_the_result(elf):
    assert measure(elf, "conditional_load").result == 5


@pytest.fixture
def other_meter(monkeypatch):
    path = vectors.FOLDER.parent / "tools" / "m4meter_calibrated.py"
    if not path.exists():
        pytest.skip("no independent meter beside the test vectors")
    specification = importlib.util.spec_from_file_location("m4meter", path)
    other = importlib.util.module_from_spec(specification)
    monkeypatch.setitem(sys.modules, "m4meter", other)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    specification.loader.exec_module(other)
    return other


def assert_meters_agree(other_meter, elf, function, *arguments):
    ours = measure(elf, function, *arguments)
    theirs = other_meter.Target(elf).call(function, *arguments)
    for figure in ("instructions", "cycles", "flash_cycles", "stack"):
        assert getattr(ours, figure) == pytest.approx(getattr(theirs, figure), rel=0.01)
    return ours.result, theirs.result


@pytest.mark.parametrize("profile", ["fast", "small"])
def test_the_meter_agrees_with_an_independent_one(other_meter, profile):
    key, signature = sign("lms-sha256-h10-w4", bytes(32))
    elf = bench_elf(key.type.name, profile)
    arguments = (key.raw, len(key.raw), bytes(32), 32, signature.data, len(signature.data))
    assert assert_meters_agree(other_meter, elf, "bench_verify", *arguments) == (0, 0)


@pytest.mark.parametrize("kernel", kernels.METERED.values(), ids=kernels.METERED)
def test_the_meters_agree_on_each_kernel(other_meter, kernel):
    assert_meters_agree(other_meter, kernel.elf(), kernel.function, *kernel.arguments)
