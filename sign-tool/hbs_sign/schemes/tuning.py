"""How hard to search for a signature that verifies fast, and what came of it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from ..errors import UsageError
from .keytype import KeyType
from .native import Midstate

COUNTER_SIZE = 8
MAX_BITS = 8 * COUNTER_SIZE
DEVICES = ("cpu", "gpu")
#: A target that needs more counters than this, with nothing else to end the search, is refused.
_MAX_TARGET_BITS = 44

#: Told (label, done, total) as long work goes on, always on the calling thread.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Tuning:
    """Limits on the counter search. It ends at the first one reached; with none, it is skipped."""

    #: Try the counters below 2**bits. Zero sets no such limit.
    bits: int = 0
    seconds: float | None = None
    #: Stop at the first counter that leaves the verifier at most this many steps.
    target_steps: int | None = None
    #: Where to search: one of DEVICES. It changes only the time that the search takes.
    device: str = "cpu"

    def __post_init__(self) -> None:
        if not isinstance(self.bits, int) or not isinstance(self.target_steps, int | None):
            raise UsageError("the bits of tuning and the target of steps must be integers")
        if not 0 <= self.bits <= MAX_BITS:
            raise UsageError(f"tuning takes 0 to {MAX_BITS} bits, not {self.bits}")
        if self.seconds is not None and not 0 < self.seconds < math.inf:
            raise UsageError(f"the time for tuning must be positive and finite, not {self.seconds}")
        if self.target_steps is not None and self.target_steps < 1:
            raise UsageError(f"the target must be at least one step, not {self.target_steps}")
        if self.device not in DEVICES:
            raise UsageError(f"the device for tuning is cpu or gpu, not {self.device!r}")

    @property
    def limits(self) -> dict[str, float | None]:
        """What decides the result, as the log records it."""
        return {"bits": self.bits, "seconds": self.seconds, "target_steps": self.target_steps}

    @property
    def enabled(self) -> bool:
        return self.bits > 0 or self.seconds is not None or self.target_steps is not None

    def check(self, key_type: KeyType) -> None:
        """Refuse a search that cannot run or would never end. Call this before taking a leaf."""
        if not (self.enabled and key_type.tunable):
            return
        if self.device == "gpu":
            from .gpu import GpuSearch  # an optional extra

            GpuSearch(key_type.hash, Midstate(key_type.hash, b""), key_type.ots.bits)
        if self.target_steps is None or self.bits or self.seconds:
            return
        if key_type.ots.chance(self.target_steps) < 2.0**-_MAX_TARGET_BITS:
            raise UsageError(
                f"{self.target_steps} steps is out of reach for {key_type}: even "
                f"2^{_MAX_TARGET_BITS} counters give about "
                f"{key_type.expected_steps(_MAX_TARGET_BITS):.0f}"
            )


@dataclass(frozen=True)
class Signature:
    """A signature in the standard's encoding. Leaf and steps are None for a stateless key."""

    data: bytes
    #: What follows the message in the signed bytes; None if untuned.
    counter: bytes | None = None
    leaf: int | None = None
    #: The verifier's chain steps on the bottom level.
    steps: int | None = None
    #: The steps that this leaf and message would have taken without a counter.
    untuned_steps: int | None = None
    #: The counter is the best of those below this number.
    tried: int = 0
    #: The SHA-256 of the message as it was read, without the counter.
    message_digest: bytes = b""
    #: What went wrong in the search without spoiling its result.
    warnings: tuple[str, ...] = ()
