"""Where everything goes, as bootloader/installer/src/plan.h reads it, and what cannot work."""

from __future__ import annotations

import hashlib
import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .. import Refusal
from .chips import overlap
from .layout import Layout
from .switch import with_switch

HEADER_SIZE = 0x200
#: The TLVs of an image that is signed with RSA-3072 and encrypted with RSA-2048 fit into this.
TLV_ROOM = 1280
UNIT, ENTRIES, ENTRY_POINT, DIGEST_SIZE = 8, 16, 0x10, 32
PLAN_SIZE = 4 * (20 + 9 * ENTRIES)
NOWHERE = range(0)


@dataclass(frozen=True)
class Migration:
    old: Layout
    #: The old MCUboot's code. Only its table of partitions has to match the devices'.
    old_code: bytes
    new: Layout
    #: What a factory would program below the slots, by offset.
    loaders: Mapping[int, bytes]
    application: bytes
    locks: bool = False
    #: An application that the old MCUboot accepts.
    fallback: bytes = b""

    @property
    def known(self) -> list[range]:
        """The old partitions that the installer can look for in a device's MCUboot."""
        spans = self.old.partitions.values()
        return [span for span in spans if struct.pack("<II", *_pair(span)) in self.old_code]

    def body(self, code: bytes) -> bytes:
        """The installer around `code`, to be signed with a header of HEADER_SIZE."""
        self._check_layouts()
        old, new, chip = self.old.partitions, self.new.partitions, self.new.chip
        origin, room = old["slot0"].start + HEADER_SIZE, self._room()

        contents = _without_blanks({**self.loaders, new["slot0"].start: self.application})
        contents[0] = with_switch(contents.get(0, b""), chip.base, room.start + ENTRY_POINT)
        payload, pieces = b"", []
        for offset, data in [*contents.items(), (self.old.update_offset, _padded(self.fallback))]:
            pieces.append((offset, len(data), len(code) + PLAN_SIZE + len(payload)))
            payload += data
        fallback = pieces.pop()
        size = len(code) + PLAN_SIZE + len(payload) + DIGEST_SIZE
        self._check_size(size, len(room))

        refuge = chip.sectors_in(range(room.start, room.start + size))
        rewritten = chip.sectors_in(*self.new.own, old["boot"], old["slot0"])
        cleared = [sector for sector in rewritten[1:] if sector not in refuge]
        vacant = [sector for sector in rewritten if sector not in chip.sectors_in(*self.old.own)]
        words = [
            *(origin, size, room.start),
            *(word for name in ("boot", "slot0", "slot1") for word in _pair(old[name])),
            self.old.mode != "overwrite",
            *fallback,
            *_pair(new["slot0"]),
            *_pair(new.get("trust", NOWHERE)),
            *_pair(new["boot"] if "first_stage" in new else NOWHERE),
            self.locks,
            *_table([_pair(span) for span in self.known[:ENTRIES]], 2),
            *_table([_pair(span) for span in _joined(vacant)], 2),
            *_table([_pair(span) for span in _joined(cleared)], 2),
            *_table(pieces, 3),
        ]
        entry = struct.pack("<I", chip.base + origin + ENTRY_POINT + 1)
        body = code[:4] + entry + code[8:] + struct.pack(f"<{PLAN_SIZE // 4}I", *words) + payload
        return body + hashlib.sha256(body).digest()

    def _check_layouts(self) -> None:
        old, chip = self.old, self.new.chip
        if old.chip != chip:
            raise Refusal("the old and the new build are for different chips")
        if old.partitions["boot"].start != 0:
            raise Refusal("the old MCUboot does not start the flash, so something else loads it")
        if old.mode == "overwrite" and not self.fallback:
            raise Refusal(
                "the old MCUboot overwrites the application, which could then not return; "
                "name a signed one with --fallback"
            )
        for span in (old.partitions["slot0"], old.partitions["slot1"], *self.new.own):
            if _joined(chip.sectors_in(span)) != [span]:
                raise Refusal(f"the partition at {_text(span)} is not made of whole sectors")
        for name, span in old.data.items():
            for sector in chip.sectors_in(*self.new.own, old.partitions["boot"]):
                if overlap(span, sector):
                    raise Refusal(
                        f"installing would erase the old partition {name}, at {_text(span)}; "
                        "give the new build a layout that leaves it alone"
                    )

    def _room(self) -> range:
        """Where the copy may lie: in the second slot of both layouts, clear of the trailers."""
        spans = [
            layout.partitions["slot1"][: -layout.trailer_size("slot1")]
            for layout in (self.old, self.new)
        ]
        return overlap(*spans)

    def _check_size(self, size: int, room: int) -> None:
        signed = HEADER_SIZE + size + TLV_ROOM
        parts = (
            f"the application has {len(self.application):,} and the fallback {len(self.fallback):,}"
            if self.fallback
            else f"the application has {len(self.application):,}"
        )
        if signed > self.old.image_limit:
            raise Refusal(
                f"the installer needs {signed:,} bytes, of which {parts}, and the old MCUboot "
                f"installs at most {self.old.image_limit:,}; carry a smaller application"
            )
        if size > room:
            raise Refusal(
                f"the installer needs {size:,} bytes that lie in both the old and the new "
                f"slot1_partition, and there are {room:,}; move that slot less far"
            )


def _padded(data: bytes) -> bytes:
    return data + b"\xff" * (-len(data) % UNIT)


def _without_blanks(segments: Mapping[int, bytes]) -> dict[int, bytes]:
    """The same flash in whole units, with each long run of erased bytes left out."""
    flash = bytearray(b"\xff" * max(at + len(data) for at, data in segments.items()))
    for at, data in segments.items():
        flash[at : at + len(data)] = data
    whole = _padded(bytes(flash))
    runs = (range(*run.span()) for run in re.finditer(rb"\xff{2048,}", whole))
    kept, start = {}, 0
    for run in sorted(sorted(runs, key=len)[1 - ENTRIES :], key=lambda run: run.start):
        kept[start] = _padded(whole[start : run.start])
        start = run.stop - run.stop % UNIT
    return {at: data for at, data in (kept | {start: whole[start:]}).items() if data}


def _joined(sectors: Iterable[range]) -> list[range]:
    spans: list[range] = []
    for sector in sectors:
        start = spans.pop().start if spans and spans[-1].stop == sector.start else sector.start
        spans.append(range(start, sector.stop))
    return spans


def _pair(span: range) -> tuple[int, int]:
    return span.start, len(span)


def _table(rows: Sequence[Sequence[int]], width: int) -> list[int]:
    return [word for row in rows for word in row] + [0] * width * (ENTRIES - len(rows))


def _text(span: range) -> str:
    return f"{span.start:#x} to {span.stop:#x}"
