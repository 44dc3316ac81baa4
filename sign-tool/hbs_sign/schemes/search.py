"""The counter search of Bos, Hülsing, Renes and van Vredendaal's "Rapidly Verifiable XMSS".

Counters are searched in chunks, on every core or on a GPU, but the results are taken in order. So
the outcome is that of a plain loop from zero, whatever the kernel, the threads and the device.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

from ..errors import UsageError
from ..support.message import Message
from ..support.parallel import in_order
from .hashes import Hash
from .native import Midstate, kernel_name
from .tuning import COUNTER_SIZE, MAX_BITS, Progress, Signature, Tuning
from .winternitz import Winternitz

#: A GPU's chunks grow from this size until one takes this long. A display would freeze if longer.
_FIRST_GPU_CHUNK = 1 << 16
_GPU_CHUNK_SECONDS = 0.05


class Candidate(NamedTuple):
    steps: int
    counter: int


#: The best candidate so far, with the end of the counters that were tried for it.
_Results = Generator[tuple[Candidate, int], None, None]


class CounterSearch:
    """Hashes `prefix` and then a message, with or without a counter after it.

    The kernels only point out counters. Every digest that is scored or signed comes from hashlib.
    """

    def __init__(self, hash: Hash, ots: Winternitz, prefix: bytes) -> None:
        self._hash = hash
        self._ots = ots
        self._state = hash.start(prefix)
        self._midstate = Midstate(hash, prefix)
        self._best = Candidate(ots.chains * ots.chain_steps + 1, 0)
        self._warnings: tuple[str, ...] = ()

    def run(self, message: Message, tuning: Tuning, progress: Progress) -> tuple[bytes, Signature]:
        """Read the message once. Return the digest to sign, and a Signature that lacks its data."""
        plain = hashlib.sha256()
        for chunk in message.chunks():
            plain.update(chunk)
            self._state.update(chunk)
            if tuning.enabled:
                self._midstate.update(chunk)
        digest = self._digest(b"")
        steps = self._ots.steps(digest)
        signature = Signature(b"", steps=steps, untuned_steps=steps, message_digest=plain.digest())
        if not tuning.enabled:
            return digest, signature
        tried = self._search(tuning, progress)
        counter = self._best.counter.to_bytes(COUNTER_SIZE, "big")
        tuned = replace(signature, counter=counter, steps=self._best.steps, tried=tried)
        return self._digest(counter), replace(tuned, warnings=self._warnings)

    def _digest(self, suffix: bytes) -> bytes:
        state = self._state.copy()
        state.update(suffix)
        return self._hash.finish(state)

    def _search(self, tuning: Tuning, progress: Progress) -> int:
        """Leave the best counter in self._best, and return how many were tried."""
        limit = 1 << (tuning.bits or MAX_BITS)
        target = tuning.target_steps or 0
        chance = self._ots.chance(target) if target else 0
        search = self._on_gpu if tuning.device == "gpu" else self._on_cpu
        began = monotonic()
        with closing(search(0, limit, target)) as results:
            for candidate, tried in results:
                self._best = min(self._best, candidate)
                elapsed = monotonic() - began
                if self._best.steps <= target:
                    tried = self._best.counter + 1
                    break
                if tried == limit or (tuning.seconds and elapsed >= tuning.seconds):
                    break
                ends = [float(limit)]
                if tuning.seconds and elapsed:
                    ends.append(tried * tuning.seconds / elapsed)
                if chance:
                    ends.append(tried + 1 / chance)  # a search has no memory
                progress(self._label, tried, max(int(min(ends)), tried + 1))
        progress(self._label, tried, tried)
        return tried

    @property
    def _label(self) -> str:
        return "Tuning on the CPU, as the GPU failed" if self._warnings else "Tuning"

    def _chunk_size(self) -> int:
        """Enough counters for about 20 ms, which is how long Ctrl-C or a deadline waits."""
        quick = self._hash.function == "sha256" and kernel_name() not in ("portable", "avx2")
        return 1 << (20 if quick else 17)

    def _on_cpu(self, first: int, limit: int, target: int) -> _Results:
        size = self._chunk_size()

        def scan(start: int) -> tuple[Candidate, int]:
            stop = min(start + size, limit)
            return self._scan(self._midstate.find, start, stop, target), stop

        return in_order(scan, range(first, limit, size))

    def _on_gpu(self, start: int, limit: int, target: int) -> _Results:
        """The leaf is already spent, so if the GPU fails, the CPU takes over where it stopped."""
        try:
            from .gpu import MAX_COUNTERS, GpuSearch  # an optional extra

            gpu = GpuSearch(self._hash, self._midstate, self._ots.bits)
            size = _FIRST_GPU_CHUNK
            while start < limit:
                began, stop = monotonic(), min(start + size, limit)
                candidate = self._scan(gpu.find, start, stop, target)
                if monotonic() - began < _GPU_CHUNK_SECONDS:
                    size = min(2 * size, MAX_COUNTERS)
                yield candidate, stop
                start = stop
        except UsageError as error:
            self._warnings = (f"{error}; the CPU finished the search",)
            yield from self._on_cpu(start, limit, target)

    def _scan(
        self, find: Callable[[int, int, int, int], int], start: int, stop: int, target: int
    ) -> Candidate:
        """The best of these counters and the best so far, which comes from lower ones."""
        best, ots = self._best, self._ots
        while start < stop and best.steps > target:
            least_sum = ots.max_checksum - ots.largest_checksum(best.steps - 1)
            counter = find(ots.bits, least_sum, start, stop)
            if counter < stop:
                digest = self._digest(counter.to_bytes(COUNTER_SIZE, "big"))
                best = min(best, Candidate(ots.steps(digest), counter))
            start = counter + 1
        return best
