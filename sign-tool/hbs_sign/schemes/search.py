"""The counter search of Bos, Hülsing, Renes and van Vredendaal's "Rapidly Verifiable XMSS".

Counters are searched in chunks on every core, but the results are taken in order. So the outcome
is that of a plain loop from zero, whatever the kernel and the number of threads.
"""

from __future__ import annotations

import hashlib
from contextlib import closing
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

from ..support.message import Message
from ..support.parallel import in_order
from .hashes import Hash
from .native import Midstate, kernel_name
from .tuning import COUNTER_SIZE, MAX_BITS, Progress, Signature, Tuning
from .winternitz import Winternitz

_LABEL = "Tuning"


class Candidate(NamedTuple):
    steps: int
    counter: int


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
        return self._digest(counter), tuned

    def _digest(self, suffix: bytes) -> bytes:
        state = self._state.copy()
        state.update(suffix)
        return self._hash.finish(state)

    def _search(self, tuning: Tuning, progress: Progress) -> int:
        """Leave the best counter in self._best, and return how many were tried."""
        limit = 1 << (tuning.bits or MAX_BITS)
        target = tuning.target_steps or 0
        chance = self._ots.chance(target) if target else 0
        size = min(self._chunk_size(), limit)
        starts = range(0, limit, size)
        began = monotonic()
        tried = 0
        with closing(in_order(lambda at: self._scan(at, at + size, target), starts)) as results:
            for candidate in results:
                self._best = min(self._best, candidate)
                tried += size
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
                progress(_LABEL, tried, max(int(min(ends)), tried + 1))
        progress(_LABEL, tried, tried)
        return tried

    def _chunk_size(self) -> int:
        """Enough counters for about 20 ms, which is how long Ctrl-C or a deadline waits."""
        in_hardware = self._hash.function == "sha256" and kernel_name() in ("sha-ni", "armv8")
        return 1 << (20 if in_hardware else 17)

    def _scan(self, start: int, stop: int, target: int) -> Candidate:
        """The best of these counters and the best so far, which comes from lower ones."""
        best, ots = self._best, self._ots
        while start < stop and best.steps > target:
            least_sum = ots.max_checksum - ots.largest_checksum(best.steps - 1)
            counter = self._midstate.find(ots.bits, least_sum, start, stop)
            if counter < stop:
                digest = self._digest(counter.to_bytes(COUNTER_SIZE, "big"))
                best = min(best, Candidate(ots.steps(digest), counter))
            start = counter + 1
        return best
