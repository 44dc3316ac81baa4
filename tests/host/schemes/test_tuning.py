"""The counter search and its limits."""

import hashlib
import itertools
import threading
import tracemalloc
from pathlib import Path

import pytest

from hbs_sign.errors import InputError, UsageError
from hbs_sign.schemes import DEFAULT_TYPE, Tuning, parse_type, search, verifier
from hbs_sign.schemes.winternitz import Winternitz
from hbs_sign.support.message import Message
from tools.rigs.signers import DIGEST, new_signer, sign

NAMES = ["lms-sha256-h5-w4", "lms-sha256-192-h5-w8", "hss-shake256-h5-w4+h5-w1"]


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(search.CounterSearch, "_chunk_size", lambda self: 32)


@pytest.fixture(scope="module")
def signer():
    return new_signer(NAMES[0])


def steps_by_counter(signer, signature, count):
    counters = (counter.to_bytes(8, "big") for counter in range(count))
    return [signer.public.steps(Message(DIGEST), signature.data, counter) for counter in counters]


@pytest.mark.parametrize("name", [*NAMES, "xmssmt-sha2-20-4-512"])
def test_the_best_counter_wins_on_any_number_of_threads(name, small_chunks, monkeypatch):
    signer = new_signer(name)
    untuned = sign(signer, 3)
    steps = steps_by_counter(signer, untuned, 512)
    for threads in ("1", "2", "7"):
        monkeypatch.setenv("HBS_THREADS", threads)
        tuned = sign(signer, 3, bits=9)
        assert int.from_bytes(tuned.counter, "big") == steps.index(min(steps))
        assert (tuned.steps, tuned.untuned_steps, tuned.tried) == (min(steps), untuned.steps, 512)
    verifier.verify(signer.public, Message(DIGEST), tuned.data, tuned.counter)


def test_a_tie_goes_to_the_lowest_counter(signer, small_chunks, monkeypatch):
    monkeypatch.setenv("HBS_THREADS", "4")
    ties = 0
    for leaf in range(12):
        tuned = sign(signer, leaf, bits=7)
        steps = steps_by_counter(signer, tuned, 128)
        ties += steps.count(min(steps)) > 1
        assert int.from_bytes(tuned.counter, "big") == steps.index(min(steps))
    assert ties


def test_no_tuning_means_no_counter_and_the_same_randomizer(signer):
    untuned, tuned = sign(signer, 0), sign(signer, 0, bits=1)
    assert (untuned.counter, untuned.tried, untuned.steps) == (None, 0, untuned.untuned_steps)
    assert untuned.data[:40] == tuned.data[:40]


def test_a_target_stops_at_the_first_counter_that_meets_it(signer, small_chunks):
    signature = sign(signer, 5, target_steps=405)
    steps = steps_by_counter(signer, signature, signature.tried)
    assert int.from_bytes(signature.counter, "big") == signature.tried - 1 > 32
    assert steps[-1] == signature.steps <= 405 < min(steps[:-1])


def test_bits_end_a_search_that_misses_its_target(signer):
    assert sign(signer, 5, bits=8, target_steps=1) == sign(signer, 5, bits=8)


def test_an_unreachable_target_is_refused_unless_something_else_ends_the_search():
    with pytest.raises(UsageError, match="150 steps is out of reach"):
        Tuning(target_steps=150).check(DEFAULT_TYPE)
    for tuning in (Tuning(target_steps=300), Tuning(8, None, 150), Tuning(0, 1.0, 150)):
        tuning.check(DEFAULT_TYPE)


def test_a_time_budget_gives_the_best_of_the_counters_tried(signer, small_chunks, monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(search, "monotonic", lambda: next(clock))
    reports = []
    tuning = Tuning(seconds=8)
    signature = signer.sign(5, Message(DIGEST), tuning, lambda *report: reports.append(report))
    assert signature == sign(signer, 5, bits=8)
    assert reports == [("Tuning", done, 256) for done in range(32, 257, 32)]


@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_ends_an_endless_search_and_its_threads(signer, threads, monkeypatch):
    def interrupt(label, done, total):
        raise KeyboardInterrupt

    monkeypatch.setenv("HBS_THREADS", threads)
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        signer.sign(0, Message(DIGEST), Tuning(bits=64), interrupt)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    "limits",
    [{"bits": -1}, {"bits": 65}, {"seconds": 0}, {"seconds": float("nan")}, {"target_steps": 0}],
)
def test_senseless_limits_are_refused(limits):
    with pytest.raises(UsageError):
        Tuning(**limits)


@pytest.mark.parametrize("setting", ["0", "-2", "many", "99999"])
def test_a_senseless_thread_count_is_refused(setting, monkeypatch):
    monkeypatch.setenv("HBS_THREADS", setting)
    with pytest.raises(UsageError, match="HBS_THREADS"):
        new_signer(NAMES[0])


@pytest.mark.parametrize("name", [NAMES[0], "slh-dsa-sha2-128f"])
def test_a_file_is_streamed(name, tmp_path):
    signer, path = new_signer(name), tmp_path / "large"
    content = DIGEST * (1 << 19) + b"odd"
    path.write_bytes(content)
    tracemalloc.start()
    signature = sign(signer, 0, path, bits=8)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(content) // 4
    assert signature.message_digest == hashlib.sha256(content).digest()
    verifier.verify(signer.public, Message(path), signature.data, signature.counter)


class ChangingMessage(Message):
    readings = itertools.count()

    def chunks(self):
        yield b"%d" % next(self.readings)


def test_a_stateful_key_reads_the_message_once(signer):
    signature = signer.sign(0, ChangingMessage(Path()), Tuning(bits=6))
    read = b"%d" % (next(ChangingMessage.readings) - 1)
    assert signature.message_digest == hashlib.sha256(read).digest()
    verifier.verify(signer.public, Message(read), signature.data, signature.counter)


def test_slh_dsa_refuses_a_message_that_changes_between_its_two_readings():
    with pytest.raises(InputError, match="changed"):
        new_signer("slh-dsa-sha2-128f").sign(None, ChangingMessage(Path()), Tuning())


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_the_distribution_is_that_of_all_two_byte_digests(bits):
    ots = Winternitz(2, bits)
    steps = sorted(ots.steps(digest.to_bytes(2, "big")) for digest in range(1 << 16))
    count = len(steps)
    best_of_two = sum(value * (2 * (count - rank) - 1) for rank, value in enumerate(steps))
    assert ots.mean_steps == pytest.approx(sum(steps) / count)
    assert ots.expected_steps(2) == pytest.approx(best_of_two / count**2)
    assert ots.chance(steps[999]) == sum(value <= steps[999] for value in steps) / count


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("xmss-sha2-10-256", [505.9, 391.4, 308.8, 251.8]),
        ("lms-sha256-192-h15-w4", [390.5, 288.1, 208.3, 174.5]),
        ("hss-sha256-h5-w1+h10-w8", [4447.1, 3112.4, 2182.7, 1751.9]),
    ],
)
def test_expected_steps(name, expected):
    assert [round(parse_type(name).expected_steps(bits), 1) for bits in (0, 10, 27, 40)] == expected
