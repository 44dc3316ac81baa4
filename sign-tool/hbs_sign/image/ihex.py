"""Reading and writing Intel HEX.

The intelhex package takes a truncated file for a whole one. It also keeps each byte in a
dictionary, which takes longer than all the rest of an untuned signing.
"""

from __future__ import annotations

import io
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from ..support.inputs import KIB, MIB, open_input

#: An address, and the run of data that starts there.
Segment = tuple[int, bytes | bytearray]

GAP_FILL = b"\xff"  # as imgtool fills a HEX file and Zephyr a binary, so the two hash alike
#: The trailer's flags and its magic all lie within this many bytes of the slot's end.
TRAILER_FIELDS = 256

_DATA, _END, _SEGMENT_BASE, _SEGMENT_START, _LINEAR_BASE, _LINEAR_START = range(6)
_SIZES = {_END: 0, _SEGMENT_BASE: 2, _SEGMENT_START: 4, _LINEAR_BASE: 2, _LINEAR_START: 4}
_RECORD_OVERHEAD = 5  # count, address (2), type, checksum
_RECORD_DATA = 16
_PAGE = 1 << 16  # what a record's address field reaches
_LONGEST_LINE = KIB
_TEXT_LIMIT = 192 * MIB
_MOST_SEGMENTS = 1 << 16
_FAR = 4 * KIB


def read_hex(
    path: Path, limit: int, room: int | None = None, *, padded: bool = False
) -> tuple[int, bytes]:
    """The lowest address and the data from there on, which may span at most `limit` bytes.

    More than `room` bytes of data are refused, as is a segment that stands apart beyond them.
    With `padded`, a trailer that lies beyond the limit is brought back to it.
    """
    segments = read_segments(path, limit, room)
    if not segments:
        raise InputError(f"{path} holds no data")
    base, last = segments[0][0], segments[-1][0] + len(segments[-1][1])
    excess = max(0, last - base - limit) if padded else 0
    parts: list[bytes | bytearray] = []
    end = 0
    for address, content in segments:
        start = address - base - (excess if last - address <= TRAILER_FIELDS else 0)
        gap, end = start - end, start + len(content)
        if gap < 0:
            raise InputError(f"{path} gives the data at {address:#010x} twice")
        if end > limit or (room and end > room and gap >= _FAR):
            raise InputError(
                f"{path} has a far-off segment: the data at {address:#010x} does not fit in one "
                f"slot with the data at {base:#010x}; remove option bytes and the like first"
            )
        parts += [GAP_FILL * gap, content]
    return base, b"".join(parts)


def read_segments(path: Path, limit: int, room: int | None = None) -> list[tuple[int, bytearray]]:
    """The runs of adjacent data, by address."""
    segments: list[tuple[int, bytearray]] = []
    base = total = 0
    following = None
    for kind, offset, content in _records(path, _TEXT_LIMIT):
        if kind == _DATA and content:
            if base + offset != following:
                segments.append((base + offset, bytearray()))
            segments[-1][1].extend(content)
            following = base + offset + len(content)
            total += len(content)
            if room and total > room:
                raise InputError(f"the data in {path} do not fit the slot ({room} bytes)")
            if total > limit:
                raise InputError(f"{path} holds too much data: the limit is {limit // MIB} MiB")
            if len(segments) > _MOST_SEGMENTS:
                raise InputError(f"{path} has too many segments: the limit is {_MOST_SEGMENTS}")
        elif kind in (_SEGMENT_BASE, _LINEAR_BASE):
            base = int.from_bytes(content, "big") << (4 if kind == _SEGMENT_BASE else 16)
    return sorted(segments)


def _records(path: Path, limit: int) -> Iterator[tuple[int, int, bytes]]:
    """Each record's type, address field and content, having checked its form."""
    ended = started = False
    for number, line in _lines(path, limit):
        if ended:
            raise InputError(f"{path}, line {number}: there is more after the end-of-file record")
        if not line.startswith(":"):
            if line.startswith("\x7fELF"):
                raise InputError(f"{path} is an ELF file, not Intel HEX; convert it with objcopy")
            raise InputError(f"{path}, line {number}: not Intel HEX, whose lines start with ':'")
        try:
            record = bytes.fromhex(line[1:])
        except ValueError:
            record = b""
        if len(record) < _RECORD_OVERHEAD or len(record) != record[0] + _RECORD_OVERHEAD:
            raise InputError(f"{path}, line {number}: the HEX record is truncated or malformed")
        if sum(record) % 256:
            raise InputError(f"{path}, line {number}: the HEX record's checksum is wrong")
        kind = record[3]
        if kind != _DATA and _SIZES.get(kind) != record[0]:
            raise InputError(f"{path}, line {number}: not a valid HEX record of type {kind}")
        started, ended = True, kind == _END
        yield kind, record[1] << 8 | record[2], record[4:-1]
    if not started:
        raise InputError(f"{path} is empty")
    if not ended:
        raise InputError(f"{path} is truncated: it has no end-of-file record")


def _lines(path: Path, limit: int) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    with open_input(path, limit) as stream:
        text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), errors="replace")
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), start=1):
            limit -= len(line)
            if limit < 0:
                raise InputError(f"{path} is too large")
            if stripped := line.strip(" \t\n\x1a\ufeff"):
                yield number, stripped


def encode_hex(segments: Sequence[Segment]) -> Iterator[bytes]:
    """The file that imgtool would write for these runs of data, which ascend and do not touch.

    It comes a page at a time, because the whole is nearly three times the size of the data.
    """
    last_address, last_data = segments[-1]
    page = 0 if last_address + len(last_data) <= _PAGE else None
    for start, data in segments:
        position = 0
        while position < len(data):
            high, low = divmod(start + position, _PAGE)
            lines = [] if high == page else [_line(_LINEAR_BASE, 0, high.to_bytes(2, "big"))]
            page, content = high, data[position : position + _PAGE - low]
            lines += [
                _line(_DATA, low + offset, content[offset : offset + _RECORD_DATA])
                for offset in range(0, len(content), _RECORD_DATA)
            ]
            position += len(content)
            yield "".join(lines).encode()
    yield _line(_END, 0, b"").encode()


def _line(kind: int, offset: int, content: bytes | bytearray) -> str:
    record = bytes([len(content), offset >> 8, offset & 0xFF, kind]) + content
    return f":{record.hex().upper()}{-sum(record) & 0xFF:02X}{os.linesep}"
