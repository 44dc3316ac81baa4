"""The limits on what a trust list adds to a boot."""

from tests.m4.test_limits import QUICK_TUNING, require_gcc_12
from tools.bench import trust


def test_an_unchanged_list_costs_little_time_and_flash():
    row = trust.unchanged_list("small", QUICK_TUNING)
    assert 0 < row["percent"] <= trust.MOST_PERCENT
    require_gcc_12()
    assert 0 < row["added_flash"] <= trust.MOST_FLASH
