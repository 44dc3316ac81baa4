"""The counter search on an OpenCL device.

The device gets the hash state of the randomiser and the message, all of which the signature makes
public. It only points out counters, so a faulty device can cost speed but never a valid signature.
"""

from __future__ import annotations

import struct
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

from ..errors import UsageError
from ..support.settings import opencl_device
from .hashes import Hash
from .native import Midstate, round_constants
from .tuning import COUNTER_SIZE

try:
    import pyopencl as cl
except ImportError:
    raise UsageError("tuning on a GPU needs PyOpenCL: pip install 'mcuboot-hbs[gpu]'") from None
except Exception as error:  # it opens a cache in the user's home, which may be read-only
    raise UsageError(f"PyOpenCL cannot start: {error}") from None

#: The most counters for one call of find(). The kernel's offsets have 32 bits.
MAX_COUNTERS = 1 << 30
_ITEM_COUNTERS = 256
_GROUP_ITEMS = 256
_TRIAL = range(2**32 - 2000, 2**32 + 2000)


class GpuSearch:
    """Midstate.find(), on the device. Every fault of the device is a UsageError."""

    def __init__(self, hash: Hash, midstate: Midstate, bits: int) -> None:
        self._midstate, self._bits = midstate, bits
        state, size, tail = midstate.contents()
        blocks = _words(hash, _padded(hash, tail + bytes(COUNTER_SIZE), size + COUNTER_SIZE))
        with _faults():
            self._queue = _queue(opencl_device())
            self._kernel = cl.Kernel(_program(self._queue, hash, len(tail), bits), "find")
            self._given = self._buffer(array("Q", state + blocks))
        self._try_out(hash.n * 8 // bits * ((1 << bits) - 1))

    def find(self, bits: int, least_sum: int, start: int, stop: int) -> int:
        assert bits == self._bits and stop - start <= MAX_COUNTERS
        base = start - start % _ITEM_COUNTERS
        groups = -(-(stop - base) // (_ITEM_COUNTERS * _GROUP_ITEMS))
        found = array("I", [stop - base])
        numbers = [array("I", [number]) for number in (start - base, stop - base, least_sum)]
        with _faults():
            result = self._buffer(found)
            self._kernel.set_args(self._given, array("Q", [base]), *numbers, result)
            cl.enqueue_nd_range_kernel(self._queue, self._kernel, (groups * _GROUP_ITEMS,), None)
            cl.enqueue_copy(self._queue, found, result)
        counter = base + found[0]
        if counter != stop and not (
            start <= counter < stop
            and self._midstate.find(bits, least_sum, counter, counter + 1) == counter
        ):
            raise UsageError("the GPU failed: it reported a counter that the CPU does not confirm")
        return counter

    def _buffer(self, words: array[int]) -> Any:
        return cl.Buffer(self._queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=words)

    def _try_out(self, largest_sum: int) -> None:
        """The CPU cannot notice a device that overlooks counters, except in a trial."""
        least_sum, counter = largest_sum // 2, _TRIAL.start
        while counter < _TRIAL.stop:
            arguments = self._bits, least_sum, counter, _TRIAL.stop
            counter = self._midstate.find(*arguments)
            if self.find(*arguments) != counter:
                raise UsageError("the GPU failed: it overlooked a counter in a trial search")
            least_sum += largest_sum // 32


def _padded(hash: Hash, tail: bytes, size: int) -> bytes:
    """The last blocks of a message of `size` bytes that ends in `tail`."""
    length = hash.blocks(len(tail)) * hash.block_size
    if not hash.is_shake:
        return (tail + b"\x80").ljust(length - 8, b"\0") + (8 * size).to_bytes(8, "big")
    padded = (tail + b"\x1f").ljust(length, b"\0")
    return padded[:-1] + bytes([padded[-1] | 0x80])


def _words(hash: Hash, blocks: bytes) -> list[int]:
    layout = "<Q" if hash.is_shake else {4: ">I", 8: ">Q"}[hash.word_size]
    return [word for (word,) in struct.iter_unpack(layout, blocks)]


@contextmanager
def _faults() -> Iterator[None]:
    """Not only cl.Error: PyOpenCL lets out those of its caches too, and none may cost a leaf."""
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"the GPU failed: {' '.join(str(error).split())}") from None


def _devices() -> list[Any]:
    try:
        platforms = cl.get_platforms()
    except cl.LogicError:  # how OpenCL says that no driver is installed
        return []
    return [device for platform in platforms for device in platform.get_devices()]


@cache
def _queue(name: str | None) -> Any:
    """A queue for the device whose name holds `name`, or else for the likely fastest GPU."""
    devices = _devices()
    if name:
        suitable = [device for device in devices if name.lower() in device.name.lower()]
    else:
        suitable = [device for device in devices if device.type & cl.device_type.GPU]
    if not suitable:
        wanted = f"device named {name!r}" if name else "GPU"
        others = ", ".join(repr(device.name) for device in devices)
        advice = f"HBS_GPU can name one of {others}" if others else "install an OpenCL driver"
        raise UsageError(f"OpenCL offers no {wanted}; {advice}")
    # A GPU with memory of its own beats an integrated one, whose units are smaller.
    best = max(suitable, key=lambda one: (not one.host_unified_memory, one.max_compute_units))
    return cl.CommandQueue(cl.Context([best]))


@cache
def _program(queue: Any, hash: Hash, at: int, bits: int) -> Any:
    shape = {
        "FUNCTION": hash.code,
        "BLOCK_WORDS": hash.block_size // hash.word_size,
        "BLOCKS": hash.blocks(at + COUNTER_SIZE),
        "AT": at,
        "DIGEST_WORDS": hash.n // hash.word_size,
        "BITS": bits,
        "ROUND_CONSTANTS": ",".join(f"{constant:#x}U" for constant in round_constants(hash)),
    }
    defines = "".join(f"#define {name} {value}\n" for name, value in shape.items())
    source = files(__package__).joinpath("gpu_search.cl").read_text(encoding="ascii")
    return cl.Program(queue.context, defines + source).build()
