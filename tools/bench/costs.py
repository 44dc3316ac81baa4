"""What one verification costs at the mean number of chain steps, and the limits that must hold."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hbs_sign.schemes import parse_type
from tools.m4.build import bench_elf, build
from tools.m4.meter import STM32F4, Flash, Measurement, measure
from tools.rigs.library import Patch
from tools.rigs.signing import sign

KIB = 1024


@dataclass(frozen=True)
class Cost:
    cycles: float
    flash_cycles: float
    flash: int
    stack: int  # with static RAM

    def within(self, limit: Cost) -> bool:
        return all(value <= vars(limit)[name] for name, value in vars(self).items())


# By type, profile and bits of tuning.
LIMITS = {
    ("lms-sha256-h10-w4", "fast", 0): Cost(1.06e6, 1.28e6, 16 * KIB, 768),
    ("lms-sha256-h10-w4", "fast", 27): Cost(0.73e6, 0.85e6, 16 * KIB, 768),
    ("lms-sha256-192-h15-w4", "fast", 27): Cost(0.53e6, 0.62e6, 16 * KIB, 768),
    ("lms-sha256-h10-w8", "fast", 0): Cost(8.7e6, 10.2e6, 16 * KIB, 768),
    ("lms-shake256-h10-w4", "fast", 0): Cost(6.2e6, 7.8e6, 16 * KIB, 1 * KIB),
    ("xmss-sha2-10-256", "fast", 0): Cost(4.38e6, 5.3e6, 28 * KIB, 1280),
    ("xmss-sha2-10-256", "fast", 27): Cost(3.1e6, 3.65e6, 28 * KIB, 1280),
    ("slh-dsa-sha2-128-24", "fast", 0): Cost(0.65e6, 0.75e6, 16 * KIB, 1280),
    ("lms-sha256-h10-w4", "small", 0): Cost(1.45e6, 1.55e6, 3 * KIB, 768),
    ("xmss-sha2-10-256", "small", 0): Cost(6.5e6, 7.0e6, 4 * KIB, 1280),
}
IMAGE_CYCLES_PER_BYTE = 34
SLH_DSA_CYCLES_PER_BLOCK = 2150
SLH_DSA_STACK = 1536

#: XMSS as it is without the stored midstate: every PRF hashes the public seed anew.
NO_MIDSTATE = (
    Patch("xmss_hash.h", "struct hbs_hash seeded;", "struct hbs_hash seeded; const uint8_t *seed;"),
    Patch("xmss.c", "xmss.suite = set->suite;", "xmss.suite = set->suite; xmss.seed = root + n;"),
    Patch(
        "xmss_hash.c",
        "hbs_hash_resume(&hash, &xmss->seeded);",
        "hbs_xmss_start(&hash, xmss->suite, HBS_XMSS_PRF, xmss->seed);",
    ),
)


@dataclass(frozen=True)
class Line:
    """Cost is linear in the chain steps, so two measured signatures give it for any number."""

    untuned: Measurement
    untuned_steps: int
    tuned: Measurement
    tuned_steps: int

    def at(self, steps: float) -> Cost:
        span = self.tuned_steps - self.untuned_steps
        share = (steps - self.untuned_steps) / span if span else 0
        first, second = self.untuned, self.tuned
        return Cost(
            first.cycles + share * (second.cycles - first.cycles),
            first.flash_cycles + share * (second.flash_cycles - first.flash_cycles),
            first.flash,
            max(first.stack, second.stack) + first.ram,
        )


@cache
def _typical_message(type_name: str) -> bytes:
    """A 32-byte message whose untuned signature takes about the mean number of steps."""
    key_type = parse_type(type_name)
    messages = [hashlib.sha256(b"%d" % number).digest() for number in range(40)]
    if not key_type.stateful and not key_type.draft:
        return messages[0]
    steps = {data: sign(type_name, data)[1].steps or 0 for data in messages}
    return min(messages, key=lambda data: abs(steps[data] - key_type.mean_steps))


def bench_arguments(type_name: str, message: bytes, bits: int) -> tuple[list[bytes | int], int]:
    """The arguments of `bench_verify` for a new signature, and that signature's chain steps."""
    key, signature = sign(type_name, message, bits=bits)
    inputs = (key.raw, message + (signature.counter or b""), signature.data)
    return [item for data in inputs for item in (data, len(data))], signature.steps or 0


@cache
def meter_verification(
    elf: Path, type_name: str, message: bytes, bits: int, flash: Flash
) -> tuple[Measurement, int]:
    """Meter `bench_verify` on a new signature. Returns its chain steps too."""
    arguments, steps = bench_arguments(type_name, message, bits)
    measurement = measure(elf, "bench_verify", *arguments, flash=flash)
    if measurement.result != 0:
        raise AssertionError(f"{elf.name} refused a valid signature")
    return measurement, steps


def cost_line(
    type_name: str,
    profile: str,
    bits: int,
    flags: Sequence[str] = (),
    flash: Flash = STM32F4,
    patches: Sequence[Patch] = (),
) -> Line:
    """Meter an untuned signature, and one tuned with `bits`."""
    elf, message = bench_elf(type_name, profile, flags, patches), _typical_message(type_name)
    untuned = tuned = meter_verification(elf, type_name, message, 0, flash)
    if parse_type(type_name).stateful:
        tuned = meter_verification(elf, type_name, message, bits, flash)
    return Line(*untuned, *tuned)


def hash_image(size: int, flags: Sequence[str] = (), flash: Flash = STM32F4) -> Measurement:
    """Meter SHA-256 over `size` bytes in MCUboot's updates of 256, as both profiles do."""
    image, digest = hashlib.shake_128().digest(size), bytearray(32)
    elf = build(["hash_in_pieces"], flags=flags, profile="small")
    measurement = measure(elf, "hash_in_pieces", digest, image, size, 256, flash=flash)
    if digest != hashlib.sha256(image).digest():
        raise AssertionError("the image's hash is wrong")
    return measurement
