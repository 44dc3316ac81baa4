"""The OpenCL search, on PoCL unless HBS_GPU names a real device."""

import hashlib
import os
import sqlite3
import sys

import pytest

from hbs_sign import Tuning
from hbs_sign.errors import UsageError
from hbs_sign.schemes.hashes import Hash
from hbs_sign.schemes.native import Midstate
from hbs_sign.schemes.winternitz import Winternitz
from hbs_sign.support.message import Message
from tests.support.firmware import cortex_m
from tests.support.tool import fails, leaves_used, ok
from tools.rigs.signers import new_signer, sign

cl = pytest.importorskip("pyopencl", reason="needs the gpu extra")

from hbs_sign.schemes import gpu  # noqa: E402

DEVICE = os.environ.get("HBS_GPU") or next((device.name for device in gpu._devices()), None)
TEXT = hashlib.shake_256(b"text").digest(600)
SHA256 = Hash("sha256", 32)
LMS = "lms-sha256-h5-w4"

pytestmark = pytest.mark.skipif(DEVICE is None, reason="needs an OpenCL driver, such as PoCL")


@pytest.fixture(autouse=True)
def device(monkeypatch):
    monkeypatch.setenv("HBS_GPU", DEVICE)


@pytest.fixture
def key(tmp_path):
    ok("keygen", "-k", tmp_path / "a.key", "-t", LMS)
    (tmp_path / "file").write_bytes(TEXT[:32])
    return tmp_path / "a.key"


def sign_file(key, *options):
    return "sign-file", "-k", key, *options, key.parent / "file", key.parent / "sig"


def check_finds(hash, size, bits):
    """At the highest sums that occur, and just above, the device finds what hashlib does."""
    ots, message = Winternitz(hash.n, bits), TEXT[:size]
    search = gpu.GpuSearch(hash, Midstate(hash, message), bits)
    for counters in (range(5, 300), range(2**56 - 130, 2**56 + 130), range(2**64 - 99, 2**64)):
        digests = (hash(message + counter.to_bytes(8, "big")) for counter in counters)
        sums = [sum(ots.digits(digest)[: ots.message_chains]) for digest in digests]
        for least in [0, *sorted(sums)[-3:], max(sums) + 1]:
            found = (counter for counter, got in zip(counters, sums, strict=True) if got >= least)
            expected = next(found, counters.stop)
            assert search.find(bits, least, counters.start, counters.stop) == expected


@pytest.mark.parametrize(
    ("hash", "size", "bits"),
    [
        (Hash("sha256", 24), 64 + 50, 8),  # the padding needs a second block
        (SHA256, 61, 1),  # the counter straddles two
        (Hash("sha512", 64), 256 + 32, 4),
        (Hash("shake_128", 32), 165, 2),
        (Hash("shake_256", 24), 136 + 127, 8),  # one byte holds both ends of the padding
    ],
)
def test_every_function_and_digit_size(hash, size, bits):
    check_finds(hash, size, bits)


@pytest.mark.tall
@pytest.mark.parametrize("size", range(64))
def test_the_counter_at_every_place_in_a_block(size):
    check_finds(SHA256, 64 + size, 4)


@pytest.mark.parametrize("limits", [{"bits": 3}, {"bits": 18}, {"target_steps": 375}])
def test_the_signature_is_exactly_the_cpus(limits):
    signer = new_signer(LMS)
    assert sign(signer, 3, device="gpu", **limits) == sign(signer, 3, **limits)


def test_an_image_from_the_gpu_is_reused_on_the_cpu(key, tmp_path):
    (tmp_path / "app.bin").write_bytes(cortex_m())
    command = "sign", "-k", key, "-v", "1.0.0", "-H", "0x200", "-S", "0x60000", "--json"
    files = tmp_path / "app.bin", tmp_path / "signed.bin"
    first = ok(*command, "--tune", 12, "--tune-device", "gpu", *files).json
    again = ok(*command, "--tune", 12, *files).json
    assert first["counter"] == again["counter"] is not None
    assert (first["warnings"], again["reused"], leaves_used(key)) == ([], True, 1)


def test_a_missing_device_costs_no_leaf(key, monkeypatch):
    monkeypatch.setenv("HBS_GPU", "abacus")
    command = sign_file(key, "--tune", 4, "--tune-device", "gpu")
    assert DEVICE in fails(2, "no device named 'abacus'", *command).err
    assert leaves_used(key) == 0


def test_a_processor_is_not_taken_for_a_gpu(monkeypatch):
    processors = [device for device in gpu._devices() if not device.type & cl.device_type.GPU]
    monkeypatch.setattr(gpu, "_devices", lambda: processors)
    with pytest.raises(UsageError, match="offers no GPU"):
        gpu._queue.__wrapped__(None)


def lose_the_device(found):
    raise cl.RuntimeError("out of resources")


def fill_the_disk(found):
    raise sqlite3.OperationalError("database or disk is full")  # PyOpenCL keeps caches


def invent_a_counter(found):
    found[0] = 0


def overlook_everything(found):
    pass


def fail(monkeypatch, fault):
    """From now on, `fault` answers for the device."""
    monkeypatch.setattr(cl, "enqueue_copy", lambda queue, found, result: fault(found))


@pytest.mark.parametrize(
    "fault", [lose_the_device, fill_the_disk, invent_a_counter, overlook_everything]
)
def test_a_failing_device_costs_no_leaf(key, monkeypatch, fault):
    fail(monkeypatch, fault)
    fails(2, "the GPU failed", *sign_file(key, "--tune", 4, "--tune-device", "gpu"))
    assert leaves_used(key) == 0


@pytest.mark.parametrize("fault", [lose_the_device, fill_the_disk, invent_a_counter])
def test_the_cpu_finishes_what_a_failed_device_began(monkeypatch, fault):
    signer = new_signer(LMS)

    def progress(label, done, total):
        fail(monkeypatch, fault)

    signature = signer.sign(3, Message(TEXT[:32]), Tuning(19, device="gpu"), progress)
    expected = sign(signer, 3, TEXT[:32], bits=19)
    assert (signature.data, signature.counter) == (expected.data, expected.counter)
    assert signature.tried == 2**19
    assert "the CPU finished the search" in signature.warnings[0]


def test_a_failure_after_the_leaf_is_a_warning(key, monkeypatch):
    monkeypatch.setattr(Tuning, "check", lambda *_: None)
    fail(monkeypatch, lose_the_device)
    outcome = ok(*sign_file(key, "--tune", 4, "--tune-device", "gpu"))
    assert "the GPU failed: out of resources; the CPU finished" in outcome.err
    assert leaves_used(key) == 1


def test_a_library_that_cannot_start_is_named(key, monkeypatch):
    """The real one does this if it cannot make its cache in the user's home."""
    (key.parent / "pyopencl.py").write_text("raise PermissionError('no home')")
    monkeypatch.syspath_prepend(key.parent)
    for name in ("pyopencl", gpu.__name__):
        monkeypatch.delitem(sys.modules, name)
    fails(2, "PyOpenCL cannot start: no home", *sign_file(key, "--tune=4", "--tune-device=gpu"))
    assert leaves_used(key) == 0


def test_an_unknown_device_is_refused():
    with pytest.raises(UsageError, match="cpu or gpu, not 'tpu'"):
        Tuning(device="tpu")
