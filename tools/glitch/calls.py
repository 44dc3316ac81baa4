"""The calls that the campaign glitches, each with what would count as accepting."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from hbs_sign.schemes import PublicKey
from hbs_sign.schemes.verifier import Result
from tools.m4.machine import ARGUMENTS, STACK, Machine
from tools.rigs.boot import NO_PERMIT, Candidate, Location, Slot

#: What a build must keep for these calls.
ENTRIES = (
    *("image_check", "hbs_boot_check", "hbs_boot_may_jump"),
    *("hbs_keys", "hbs_key_count", "hbs_read_memory"),
)

# The permit lies at the far end of the stack, so that the rig saves and restores it with that.
PERMIT = STACK.start
POINTED_TO = ARGUMENTS.start + 0x1000


class Call(Protocol):
    @property
    def entry(self) -> str: ...

    def prepare(self, machine: Machine) -> None: ...

    def accepted(self, machine: Machine) -> bool: ...


@dataclass(frozen=True)
class Scenario:
    """A call that is accepted, calls that must not be, and the build that they need."""

    keys: list[PublicKey]
    genuine: Call
    forgeries: Mapping[str, Call]
    entries: tuple[str, ...] = ENTRIES
    flags: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()
    #: The memory that the calls write besides the stack.
    state: range = range(0)


@dataclass(frozen=True)
class Image:
    """The image check, of a hash and a TLV area."""

    digest: bytes
    tlvs: bytes
    entry: str = "image_check"

    def prepare(self, machine: Machine) -> None:
        machine.prepare(self.digest, self.tlvs, len(self.tlvs))

    def accepted(self, machine: Machine) -> bool:
        return machine.result == Result.OK


def permit_for(location: Location, verdict: int = Result.OK) -> bytes:
    return struct.pack("<III", verdict, location.device, location.offset) + location.header


@dataclass(frozen=True)
class Boot:
    """hbs_boot_check(), with the permit that the genuine call left."""

    candidate: Candidate
    entry: str = "hbs_boot_check"

    def prepare(self, machine: Machine) -> None:
        image, place = self.candidate, self.candidate.location
        header, hashed_header, digest, tlvs = range(POINTED_TO, POINTED_TO + 128, 32)
        data = place.header + (image.hashed_header or bytes(32)) + image.digest + image.tlvs
        machine.cpu.mem_write(POINTED_TO, data)
        candidate = struct.pack(
            "<12I",
            *(header, place.device, place.offset),
            *(image.slot_kind, image.loader_result, image.loader_success, digest, hashed_header),
            *(machine.symbols["hbs_read_memory"] | 1, tlvs, 0, len(image.tlvs)),
        )
        count = int.from_bytes(machine.cpu.mem_read(machine.symbols["hbs_key_count"], 4), "little")
        machine.prepare(machine.symbols["hbs_keys"], count, candidate, PERMIT)

    def accepted(self, machine: Machine) -> bool:
        """By the result or by the permit. A staging slot may pass, but must not get a permit."""
        permit = machine.cpu.mem_read(PERMIT, len(NO_PERMIT))
        passed = machine.result == Result.OK and self.candidate.slot_kind != Slot.STAGING
        return passed or permit == permit_for(self.candidate.location)


@dataclass(frozen=True)
class Jump:
    """hbs_boot_may_jump()."""

    permit: bytes
    target: Location
    entry: str = "hbs_boot_may_jump"

    def prepare(self, machine: Machine) -> None:
        machine.cpu.mem_write(POINTED_TO, self.target.header)
        target = struct.pack("<III", POINTED_TO, self.target.device, self.target.offset)
        machine.prepare(self.permit, target)

    def accepted(self, machine: Machine) -> bool:
        return machine.result == Result.OK
