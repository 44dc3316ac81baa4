"""Commands for the application in boot/hostile."""

import functools
import re
import struct
import time

from . import stores
from .port import TIMEOUT

K64F, F407, F429 = "frdm_k64f", "stm32f4_disco", "nucleo_f429zi"
# The values of the STM32F4's RDP byte.
LEVEL_0, LEVEL_1, LEVEL_2 = 0xAA, 0x55, 0xCC
# The K64F's swap indicator: erased flash in the first slot, which no lock covers.
INDICATOR = 0x70000
FREE_RAM = 0x20010000
LOOP = 0x10


class Hostile:
    """`hostile.NAME(a, b)` runs a command and returns its answer."""

    def __init__(self, port, build):
        self.port = port
        self.board = build.config["BOARD"]
        self.base = int(build.config["FLASH_BASE_ADDRESS"], 0)
        self.flash_size = int(build.config["FLASH_SIZE"]) * 1024
        self.half = self.flash_size // 2

    def send(self, name, first=0, second=0):
        self.port.write(f"{name} {first:x} {second:x}\n".encode())

    def run(self, name, *arguments):
        self.send(name, *arguments)
        console = ""
        deadline = time.monotonic() + TIMEOUT
        while not (answer := re.search(r"= (\w+)\r\n", console)):
            assert time.monotonic() < deadline, f"{name} got no answer:\n{console}"
            time.sleep(0.02)
            console += self.port.read()
        return int(answer[1], 16)

    def __getattr__(self, name):
        return functools.partial(self.run, name)

    def read(self, offset):
        return struct.pack("<II", *(self.peek(self.base + offset + at) for at in (0, 4)))

    def write(self, offset, data):
        """Program eight bytes with the vendor's driver."""
        for at, word in zip((0, 4), struct.unpack("<II", data), strict=True):
            self.poke(FREE_RAM + at, word)
        return self.program(offset, FREE_RAM)

    def plant_loader(self):
        """Put a loader that only loops at the start of the upper half of the flash."""
        assert self.erase(self.half) == 0
        assert self.write(self.half, stores.vector_table(self.base + LOOP)) == 0
        assert self.write(self.half + LOOP, struct.pack("<Q", stores.BRANCH_TO_SELF)) == 0


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "the device never got there"
        time.sleep(0.2)
