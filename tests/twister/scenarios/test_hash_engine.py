"""The STM32F4's HASH processor: its model under ST's driver, and the bootloader when it fails."""

import hashlib
import re
import time

import pytest
from harness import damage
from harness.port import TIMEOUT

FELL_BACK = "The hash engine failed"
TEST_BLOCKS = 13
CHAIN_STEPS = 67 * 15


class Engine:
    def __init__(self, probe):
        self.probe = probe

    def set(self, name, value=""):
        self.probe.halt()
        self.probe.monitor(f"hash {name} {value}")

    def get(self, name):
        return self.probe.monitor(f"hash {name}").split()[-1]

    @property
    def blocks(self):
        return int(self.get("Blocks"), 16)


@pytest.fixture
def engine(emulator):
    engine = Engine(emulator)
    engine.set("Repair")
    yield engine
    violations = int(engine.get("Violations"), 16)
    engine.set("Repair")
    assert violations == 0, "the firmware broke a rule of the engine"


def blocks_of(image):
    return (len(damage.split(image)[0]) + 8) // 64 + 1


def as_the_engine_reads(way, data):
    """ST's data types say in which units the little-endian words hold the message."""
    if way == "bits":
        return bytes(int(f"{byte:08b}"[::-1], 2) for byte in data)
    unit = {"words": 4, "halves": 2}.get(way, 1)
    return b"".join(data[at : at + unit][::-1] for at in range(0, len(data), unit))


def test_the_model_gives_the_vendors_driver_the_right_digests(device, engine, old):
    assert device.boot(old).version == "1.0.0"
    device.port.write(b"h")
    console, deadline = "", time.monotonic() + TIMEOUT
    while "hal done" not in console and time.monotonic() < deadline:
        console += device.port.read()
        time.sleep(0.05)
    results = re.findall(r"hal (\w+) (\d+) (\w+)", console)
    assert len(results) == 78, console
    for way, size, digest in results:
        message = as_the_engine_reads(way, bytes(i % 251 for i in range(int(size))))
        assert digest == hashlib.sha256(message).hexdigest(), (way, size)


@pytest.mark.parametrize("tail", range(4))
def test_the_engine_hashes_the_image_and_the_chains(device, engine, signer, tail):
    image = signer.sign(firmware=signer.firmware(0x8000 + tail))
    boot = device.boot(image)
    assert boot.version == "1.0.0" and FELL_BACK not in boot.console
    assert 0 < engine.blocks - TEST_BLOCKS - blocks_of(image) <= CHAIN_STEPS
    assert engine.get("HasClock") == "False"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(damage.changed_payload, "wrong hash"), (damage.changed_signature, "bad signature")],
)
def test_refuses_with_the_engine(device, engine, old, spoil, cause):
    boot = device.boot(spoil(old))
    assert boot.version is None and f"The image was refused: {cause}" in boot.console
    assert engine.blocks >= TEST_BLOCKS + blocks_of(old)


@pytest.mark.parametrize("fault", ["wrong", "dead", "hangs in the image", "hangs in a chain"])
def test_software_takes_over(device, engine, old, fault):
    stop = {
        "wrong": TEST_BLOCKS,
        "dead": 0,
        "hangs in the image": TEST_BLOCKS + 50,
        "hangs in a chain": TEST_BLOCKS + blocks_of(old) + 50,
    }[fault]
    engine.set(*(("IsWrong", "true") if fault == "wrong" else ("HangsAtBlock", stop)))
    boot = device.boot(old)
    assert boot.version == "1.0.0" and FELL_BACK in boot.console
    assert engine.blocks == stop
    engine.set("Blocks", 0)
    boot = device.boot(damage.changed_signature(old))
    assert boot.version is None and "The image was refused: bad signature" in boot.console
