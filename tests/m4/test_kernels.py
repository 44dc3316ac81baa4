"""Each Thumb-2 kernel against the portable C, both on the emulated Cortex-M4."""

import hashlib
import random
import struct

import pytest
import unicorn
from unicorn import arm_const as arm

from hbs_sign.schemes.verifier import Result
from tests.support import vectors
from tests.support.verify_cases import FILES, case_of
from tools.kernels import keccak
from tools.m4.build import FROM_RAM, build
from tools.m4.machine import ARGUMENTS, STACK, STATIC_RAM, Machine

ENTRIES = [
    *("verify_with", "hash_in_pieces", "hbs_sha256_blocks", "hbs_sha256_chain", "hbs_sha256_pad"),
    *("hbs_xmss_chain", "hbs_xmss_parent", "hbs_copy", "hbs_zero", "hbs_store_words"),
    *("hbs_shake_init", "hbs_shake_update", "hbs_shake_final"),
    *("hbs_sha512_init", "hbs_sha512_update", "hbs_sha512_final"),
]
CALLEE_SAVED = [getattr(arm, f"UC_ARM_REG_R{number}") for number in range(4, 12)]

# The kernel, where its value lies in the block, n, and the bytes hashed before the block.
CHAINS = [
    *((f"hbs_lms_chain_n{n}", 23, n, 0) for n in (24, 32)),
    *((f"hbs_slh_dsa_chain_n{n}", 22, n, 64) for n in (16, 24, 32)),
]


class Strict(Machine):
    """A machine that holds a function to the calling convention.

    With `interrupts`, all below the stack pointer is overwritten before each instruction, as an
    interrupt at that moment would do.
    """

    def __init__(self, elf, interrupts=False):
        super().__init__(elf)
        if interrupts:
            self.cpu.hook_add(unicorn.UC_HOOK_CODE, self.interrupt)

    @staticmethod
    def interrupt(cpu, *_):
        cpu.mem_write(cpu.reg_read(arm.UC_ARM_REG_SP) - 320, b"\x5a" * 320)

    def call(self, function, *arguments):
        for register in CALLEE_SAVED:
            self.cpu.reg_write(register, register * 0x01010101)
        result = super().call(function, *arguments)
        assert self.cpu.reg_read(arm.UC_ARM_REG_SP) == STACK.stop - 32
        assert all(self.cpu.reg_read(saved) == saved * 0x01010101 for saved in CALLEE_SAVED)
        return result


@pytest.fixture(scope="module")
def portable():
    return Machine(build(ENTRIES, flags=["-DHBS_PORTABLE"]))


@pytest.fixture(scope="module")
def machines():
    return {
        "fast": Strict(build(ENTRIES)),
        "small": Strict(build(ENTRIES, profile="small")),
        "from RAM": Strict(build(ENTRIES, flags=[FROM_RAM])),
        "interrupted": Strict(build(ENTRIES), interrupts=True),
    }


@pytest.fixture(
    params=[("fast", 60), ("from RAM", 5), ("interrupted", 1)], ids=lambda pair: pair[0]
)
def trials(request, machines):
    """A machine with the kernels, and a source of random input for each trial on it."""
    name, count = request.param
    return machines[name], [random.Random(seed) for seed in range(count)]


def test_any_block(portable, trials):
    machine, sources = trials
    for source in sources:
        start, count = source.randbytes(32), source.randint(1, 3)
        blocks = source.randbytes(64 * count)
        ours, theirs = bytearray(start), bytearray(start)
        machine.call("hbs_sha256_blocks", ours, blocks, count)
        portable.call("hbs_sha256_blocks", theirs, blocks, count)
        assert ours == theirs != start


@pytest.mark.parametrize(("kernel", "offset", "n", "before"), CHAINS)
def test_chain(portable, trials, kernel, offset, n, before):
    machine, sources = trials
    for source in sources:
        start, ours = source.randbytes(32), bytearray(source.randbytes(64))
        steps = source.choice([1, 2, 15, 255] if len(sources) > 10 else [2])
        ours[offset - 1] = source.randint(0, 256 - steps)
        original, theirs = bytes(ours), bytearray(ours)
        machine.call(kernel, start, ours, steps)
        portable.call("hbs_sha256_pad", theirs, before + offset + n)
        portable.call("hbs_sha256_chain", start, theirs, ARGUMENTS.start + 32 + offset, n, steps)
        assert ours == original[:offset] + theirs[offset : offset + n] + original[offset + n :]


def xmss_hash(source):
    """A struct hbs_xmss_hash for SHA-256 with any address and any midstate."""
    suite = struct.pack("<I", 1)
    seeded = suite + bytes(4) + source.randbytes(32) + struct.pack("<I", 64)
    return (suite + source.randbytes(24) + bytes(4) + seeded).ljust(300, b"\0")


def test_xmss_chain(portable, trials):
    machine, sources = trials
    for source in sources:
        xmss, value = xmss_hash(source), source.randbytes(32)
        step = source.randint(0, 15) if len(sources) > 1 else 13
        ours, theirs = bytearray(value), bytearray(value)
        machine.call("hbs_xmss_chain", xmss, ours, step)
        portable.call("hbs_xmss_chain", xmss, theirs, step)
        assert ours == theirs
        assert (ours == value) == (step == 15)


def test_xmss_parent(portable, trials):
    machine, sources = trials
    for source in sources:
        xmss, index = xmss_hash(source), source.getrandbits(32)
        children = source.randbytes(32), source.randbytes(32)
        ours, theirs = bytearray(32), bytearray(32)
        machine.call("hbs_xmss_parent", xmss, index, ours, *children)
        portable.call("hbs_xmss_parent", xmss, index, theirs, *children)
        assert ours == theirs != bytes(32)


@pytest.mark.parametrize("shift", range(4))
def test_byte_loops_touch_exactly_their_bytes(machines, shift):
    data, target = bytes(range(1, 49)), ARGUMENTS.start + 0x1000

    def written(function, *arguments):
        machines["fast"].cpu.mem_write(target, b"\xee" * 64)
        machines["fast"].call(function, target + shift, *arguments)
        return bytes(machines["fast"].cpu.mem_read(target, 64))

    def only(expected):
        return (b"\xee" * shift + expected).ljust(64, b"\xee")

    for size in range(42):
        assert written("hbs_copy", data, size) == only(data[:size])
        assert written("hbs_zero", size) == only(bytes(size))
    for count in (2, 4, 6, 8):
        swapped = struct.pack(f">{count}I", *struct.unpack_from(f"<{count}I", data))
        assert written("hbs_store_words", data, count) == only(swapped)


@pytest.mark.parametrize("piece", [1, 7, 64, 65, 256])
def test_sha256_of_any_length_in_any_pieces(portable, machines, piece):
    data = random.Random(piece).randbytes(1000)
    for size in (*range(131), 1000):
        for machine in (machines["small"], portable):
            digest = bytearray(32)
            machine.call("hash_in_pieces", digest, data[:size], size, piece)
            assert digest == hashlib.sha256(data[:size]).digest()


def hash_with(machine, name, rate, data, piece, size):
    """Run hbs_<name>_init(), _update() for each piece, and _final()."""
    context, out = bytearray(208), bytearray(size + 8)
    machine.call(f"hbs_{name}_init", context, rate)
    for start in range(0, len(data), piece):
        machine.call(f"hbs_{name}_update", context, data[start:][:piece], len(data[start:][:piece]))
    machine.call(f"hbs_{name}_final", context, out, size)
    assert out[size:] == bytes(8)
    return out[:size]


@pytest.mark.parametrize(
    ("name", "rate", "expected"),
    [
        ("shake", 168, lambda data: hashlib.shake_128(data).digest(64)),
        ("shake", 136, lambda data: hashlib.shake_256(data).digest(64)),
        ("sha512", 128, lambda data: hashlib.sha512(data).digest()),
    ],
)
def test_the_other_hashes_of_any_length_in_any_pieces(portable, trials, name, rate, expected):
    machine, sources = trials
    edges = [rate + 1, rate, rate - 1, rate - 16, rate - 17, 0, 2 * rate]
    for number, source in enumerate(sources):
        data = source.randbytes(edges[number] if number < len(edges) else source.randrange(400))
        piece, size = source.choice([3, 8, 29, 400]), source.randint(1, 64)
        for each in (machine, portable):
            assert hash_with(each, name, rate, data, piece, size) == expected(data)[:size]


@pytest.mark.parametrize("n", [24, 32])
def test_shake_chain(trials, n):
    machine, sources = trials
    for source in sources:
        ours = bytearray(source.randbytes(64))
        steps = source.choice([1, 2, 15, 255] if len(sources) > 10 else [2])
        ours[22] = source.randint(0, 255 - steps)
        expected = bytearray(ours)
        for _ in range(steps):
            expected[23 : 23 + n] = hashlib.shake_256(expected[: 23 + n]).digest(n)
            expected[22] += 1
        machine.call(f"hbs_lms_shake_chain_n{n}", ours, steps)
        assert ours == expected


def test_the_keccak_round_is_what_its_generator_writes():
    assert keccak.OUTPUT.read_text() == keccak.text(), "run python -m tools.kernels.keccak"


def test_the_ram_build_has_its_kernels_and_their_constants_in_ram(machines):
    kernels = ["hbs_sha256_blocks", "hbs_sha256_k", "hbs_xmss_chain_n32", "hbs_lms_chain_n32"]
    kernels += ["hbs_sha512_compress", "hbs_sha512_k", "hbs_keccak_rounds", "hbs_keccak_constants"]
    assert all(machines["from RAM"].symbols[name] in STATIC_RAM for name in kernels)
    assert machines["fast"].ram_size == machines["small"].ram_size == 0


def kernel_vectors():
    """Those that use the public interface."""
    return [
        param
        for param in vectors.cases(*FILES)
        if (record := param.values[0]) is None or not case_of(record).internal
    ]


@pytest.mark.parametrize("record", kernel_vectors())
def test_vector(machines, record):
    case = case_of(record)
    key = (case.key.scheme, case.key.raw, len(case.key.raw), case.key.parameters or 0)
    inputs = (case.message, len(case.message), case.signature, len(case.signature))
    other_hash = "SHAKE" in record["params"] or record["params"].endswith("_512")
    for profile in ("fast",) if other_hash else ("fast", "small"):  # small has only SHA-256's
        result = machines[profile].call("verify_with", *key, *inputs)
        assert result == (Result.OK if case.valid else Result.SIGNATURE)
