"""The SHA-256 kernels of the processors other than Thumb-2's, and what a build says it chose."""

import random
import subprocess
from functools import cache

import pytest
import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

from hbs_sign.schemes.verifier import Result
from tests.support import vectors
from tests.support.verify_cases import FILES, case_of
from tools.bench.kernels import COUNT_LIMITS, SHA256, count_block
from tools.m4.build import build
from tools.m4.machine import Machine
from tools.m4.processors import PROCESSORS
from tools.rigs.library import LIBRARY, Patch
from tools.rigs.signing import sign

PRESERVED = {
    "cortex-m0plus": [getattr(arm, f"UC_ARM_REG_R{number}") for number in range(4, 12)],
    "rv32imc": [
        getattr(riscv, f"UC_RISCV_REG_{name}")
        for name in ("GP", "TP", *(f"S{number}" for number in range(12)))
    ],
}


@cache
def emulator(processor, *flags):
    return PROCESSORS[processor].load(["verify_with", SHA256], flags=flags)


def compress(machine, state, blocks, shift=0):
    memory = bytearray(state + bytes(shift) + blocks)
    machine.call(SHA256, memory, machine.arguments_start + 32 + shift, len(blocks) // 64)
    assert memory[32:] == bytes(shift) + blocks
    return memory[:32]


def verify(machine, key, message, signature):
    trusted = (key.scheme, key.raw, len(key.raw), key.parameters or 0)
    return machine.call("verify_with", *trusted, message, len(message), signature, len(signature))


@pytest.mark.parametrize("processor", COUNT_LIMITS)
def test_any_block_at_any_alignment_is_hashed_as_the_portable_code_does(processor):
    portable = emulator("cortex-m0plus", "-DHBS_PORTABLE")
    assert "hbs_sha256_k" in emulator(processor).symbols.keys() - portable.symbols.keys()
    for seed in range(12):
        source = random.Random(seed)
        state, blocks = source.randbytes(32), source.randbytes(64 * (1 + seed % 3))
        ours = compress(emulator(processor), state, blocks, seed % 4)
        assert ours == compress(portable, state, blocks) != state


@pytest.mark.parametrize("processor", PRESERVED)
@pytest.mark.parametrize("shift", range(4))
def test_the_calling_convention_holds_and_every_access_is_aligned(processor, shift):
    machine, faults = PROCESSORS[processor].load(["verify_with", SHA256]), []
    cpu, stack = machine.cpu, machine.core.sp

    def check_access(_cpu, _kind, address, size, *_):
        if address % size:
            faults.append(address)

    def interrupt(*_):
        cpu.mem_write(cpu.reg_read(stack) - 320, b"\x5a" * 320)

    cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, check_access)
    cpu.hook_add(unicorn.UC_HOOK_CODE, interrupt)
    machine.prepare()
    for register in PRESERVED[processor]:
        cpu.reg_write(register, register * 0x010101)
    before = [cpu.reg_read(register) for register in (*PRESERVED[processor], stack)]
    inputs = (bytes(range(32)), bytes(range(128)), shift)
    assert compress(machine, *inputs) == compress(emulator(processor), *inputs)
    assert [cpu.reg_read(register) for register in (*PRESERVED[processor], stack)] == before
    assert faults == []


@pytest.mark.parametrize("processor", COUNT_LIMITS)
def test_instructions_and_size(processor):
    count = count_block(emulator(processor))
    assert count.aligned > 64 * 12, "no round can be this short"
    assert count.within(COUNT_LIMITS[processor]), count


@pytest.mark.parametrize("processor", COUNT_LIMITS)
def test_a_signature_verifies(processor):
    key, signature = sign("lms-sha256-h5-w2", b"genuine")
    assert verify(emulator(processor), key, b"genuine", signature.data) == Result.OK
    assert verify(emulator(processor), key, b"changed", signature.data) == Result.SIGNATURE


@pytest.mark.parametrize("processor", PRESERVED)
def test_a_build_that_leaves_out_the_assembly_gets_the_portable_code(processor):
    patch = Patch("backend.S", '#include "backend.h"', "")
    target = PROCESSORS[processor]
    machine = Machine(build([SHA256], compiler=target.compiler, patches=[patch]), target.core)
    assert "hbs_sha256_k" not in machine.symbols
    inputs = (bytes(range(32)), bytes(range(64)))
    assert compress(machine, *inputs) == compress(emulator(processor), *inputs)


def sha256_vectors():
    """For each parameter set that uses only SHA-256, one valid vector and one that is not."""
    chosen = {}
    for param in vectors.cases(*FILES):
        if (record := param.values[0]) is None:
            return [param]
        other_hash = "SHAKE" in record["params"] or record["params"].endswith("_512")
        if not other_hash and not case_of(record).internal:
            chosen.setdefault((record["scheme"], record["params"], case_of(record).valid), param)
    return list(chosen.values())


@pytest.mark.parametrize("record", sha256_vectors())
def test_vector(record):
    case = case_of(record)
    for processor in COUNT_LIMITS:
        result = verify(emulator(processor), case.key, case.message, case.signature)
        assert result == (Result.OK if case.valid else Result.SIGNATURE), processor


@pytest.mark.parametrize(
    ("processor", "flags", "sha256", "others"),
    [
        ("cortex-m4", [], "the Thumb-2 kernels for blocks and chains", "the Thumb-2 kernel"),
        ("cortex-m4", ["-DHBS_PROFILE_SMALL"], "the Thumb-2 kernel for blocks", "portable C"),
        ("cortex-m4", ["-mno-unaligned-access"], "the Thumb-1 kernel", "portable C"),
        ("cortex-m0plus", [], "the Thumb-1 kernel", "portable C"),
        ("cortex-m0plus", ["-mcpu=cortex-m23"], "the Thumb-1 kernel", "portable C"),
        ("cortex-m0plus", ["-DHBS_PROFILE_SMALL"], "portable C", "portable C"),
        ("rv32imc", [], "the RV32 kernel", "portable C"),
        ("rv32imc", ["-march=rv32i"], "the RV32 kernel", "portable C"),
        ("rv32imc", ["-march=rv32i_zbkb"], "the RV32 kernel with Zbb or Zbkb", "portable C"),
        ("rv32imc_zknh", [], "the RV32 kernel with Zknh", "portable C"),
    ],
)
def test_a_build_says_which_kernels_it_chose(processor, flags, sha256, others, tmp_path):
    command = [*PROCESSORS[processor].compiler, *flags, "-DHBS_REPORT_KERNELS", "-c"]
    command += [f"-I{LIBRARY / 'include'}", LIBRARY / "src" / "backend.S"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).splitlines() == [
        f"mcuboot-hbs: SHA-256 uses {sha256}",
        f"mcuboot-hbs: SHA-512 uses {others}",
        f"mcuboot-hbs: SHAKE uses {others}",
    ]
