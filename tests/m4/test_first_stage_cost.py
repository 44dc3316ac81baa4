"""The first stage's limits. `make bench` has a row for each scheme."""

from tools.bench import first_stage
from tools.m4.first_stage import STACK_SIZE


def test_a_boot_with_lms_keeps_to_its_cycles():
    # A lower tree is quicker to make. Its path is shorter by less than the tuning that it lacks.
    row = first_stage.boot_with("lms-sha256-h10-w4", bits=16)
    assert row["within_limit"], row
    assert 40 * 1024 * 25 < row["cycles"] <= row["flash_cycles"]
    assert row["stack"] < STACK_SIZE / 2


def test_the_longest_pair_of_schemes_fits():
    row = first_stage.size_with("hss-sha256-h10-w4+h10-w4")
    assert row["within_limit"], row
