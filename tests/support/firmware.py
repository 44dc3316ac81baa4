"""Firmware files to sign, and a reading of signed images that owes nothing to sign-tool."""

import io
import random
import struct

from intelhex import IntelHex

from tools.rigs.signing import tlv_area

HEADER_SIZE = 0x200
BASE_ADDRESS = 0x0801_0000
IMAGE = ["-v", "1.2.3+4", "-H", hex(HEADER_SIZE), "-S", "0x20000", "--align", "8"]


def firmware(size=3000, seed=0):
    """As Zephyr builds it: room for the header, then code."""
    return bytes(HEADER_SIZE) + random.Random(seed).randbytes(size)


def hex_text(*segments):
    """Intel HEX for (address, data) pairs."""
    records, text = IntelHex(), io.StringIO()
    for address, data in segments:
        records.puts(address, data)
    records.write_hex_file(text)
    return text.getvalue()


def content(path):
    return IntelHex(str(path)).tobinstr() if path.suffix == ".hex" else path.read_bytes()


def dissect(data):
    """The hashed part, the unprotected TLVs as (type, value) pairs, and the rest."""
    header_size, protected_size, payload_size = struct.unpack_from("<HHI", data, 8)
    start = header_size + payload_size + protected_size
    magic, size = struct.unpack_from("<HH", data, start)
    assert magic == 0x6907
    tlvs, position = [], start + 4
    while position < start + size:
        kind, length = struct.unpack_from("<HH", data, position)
        tlvs.append((kind, data[position + 4 : position + 4 + length]))
        position += 4 + length
    assert position == start + size
    return data[:start], tlvs, data[position:]


def assemble(hashed, tlvs):
    return hashed + tlv_area(tlvs)


def cortex_m(room=HEADER_SIZE, code=BASE_ADDRESS + HEADER_SIZE, stack=0x2000_1000):
    """`room` zero bytes, a vector table whose handlers lie just after `code`, and instructions."""
    handlers = [
        0 if number in (7, 8, 9, 10, 13) else code + 0x41 + 2 * number for number in range(1, 16)
    ]
    return bytes(room) + struct.pack("<16I", stack, *handlers) + random.Random(1).randbytes(3000)
