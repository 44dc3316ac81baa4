"""Other processors and compilers, builds for chosen keys, and a hardware hash engine."""

import pytest

from hbs_sign.keys import keytable
from hbs_sign.schemes import standard_types
from hbs_sign.schemes.verifier import Result
from tests.m4 import FIRMWARE
from tools.m4 import machine as cores
from tools.m4.build import blank_key, build, image_elf
from tools.m4.machine import Machine
from tools.rigs.signing import signed_image

LMS, XMSS, SLH_DSA = "lms-sha256-h5-w2", "xmss-sha2-10-256", "slh-dsa-sha2-128f"
SHAKE_HSS, WITH_SHA512 = "hss-shake256-192-h5-w1+h5-w2", "slh-dsa-sha2-192f"

GCC = ("arm-none-eabi-gcc", "-Werror")
CLANG = ("clang", "-fuse-ld=lld", "-Werror", "-Wconversion")

# The compiler, the emulated core, whether libgcc suits, and whether it has Thumb-2 kernels.
TARGETS = {
    "cortex-m0": ((*GCC, "-mcpu=cortex-m0", "-mthumb"), cores.CORTEX_M0, True, False),
    "cortex-m3": ((*GCC, "-mcpu=cortex-m3", "-mthumb"), cores.CORTEX_M3, True, True),
    "cortex-m33": ((*GCC, "-mcpu=cortex-m33", "-mthumb"), cores.CORTEX_M33, True, True),
    "cortex-m4, clang": (
        (*CLANG, "--target=thumbv7em-none-eabi", "-munaligned-access"),
        cores.CORTEX_M4,
        False,
        True,
    ),
    "risc-v": (
        (*CLANG, "--target=riscv32", "-march=rv32imc", "-mno-relax"),
        cores.RISCV32,
        False,
        False,
    ),
    "big-endian": (
        (*GCC, "-mcpu=cortex-a15", "-marm", "-mbig-endian", "-mbe8"),
        cores.BIG_ENDIAN,
        False,
        False,
    ),
}


def images(*type_names):
    return [signed_image(name, bytes(range(200)), bits=4) for name in type_names]


def assert_verifies(machine, image):
    assert machine.call("image_verify", image, len(image)) == Result.OK
    assert machine.call("image_verify", image[:-4] + bytes(4), len(image)) == Result.SIGNATURE


@pytest.mark.parametrize("target", TARGETS)
def test_another_target(target):
    compiler, core, libgcc, kernels = TARGETS[target]
    more = () if kernels else ("xmssmt-sha2-20-4-192",)
    signed = images(LMS, XMSS, SHAKE_HSS, WITH_SHA512, *more)
    keys = [key for key, _ in signed]
    elf = build(["image_verify"], keys, compiler=compiler, libraries=["-lgcc"] * libgcc)
    machine = Machine(elf, core)
    assert ("hbs_lms_chain_n32" in machine.symbols) == kernels
    for _, image in signed:
        assert_verifies(machine, image)


CODE = {
    "lms": "hbs_lms_root",
    "hss": "hbs_hss_check",
    "xmss": "hbs_xmss_check",
    "slh-dsa": "hbs_slh_dsa_check",
    "shake": "hbs_shake_init",
    "sha512": "hbs_sha512_init",
    "lms-n24 kernel": "hbs_lms_chain_n24",
    "lms-n32 kernel": "hbs_lms_chain_n32",
    "xmss kernel": "hbs_xmss_chain_n32",
    "slh-dsa-n16 kernel": "hbs_slh_dsa_chain_n16",
    "slh-dsa-n24 kernel": "hbs_slh_dsa_chain_n24",
}


@pytest.mark.parametrize(
    ("types", "profile", "expected"),
    [
        ([LMS], "small", {"lms"}),
        ([SHAKE_HSS], "fast", {"lms", "hss", "shake"}),
        ([XMSS], "fast", {"xmss", "xmss kernel"}),
        ([WITH_SHA512], "fast", {"slh-dsa", "sha512", "slh-dsa-n24 kernel"}),
        ([LMS, SLH_DSA], "fast", {"lms", "lms-n32 kernel", "slh-dsa", "slh-dsa-n16 kernel"}),
    ],
)
def test_a_build_holds_only_the_code_for_its_keys(types, profile, expected):
    signed = images(*types)
    machine = Machine(image_elf([key for key, _ in signed], profile))
    assert {part for part, symbol in CODE.items() if symbol in machine.symbols} == expected
    for _, image in signed:
        assert_verifies(machine, image)


def test_an_unoptimised_build_names_no_kernel_that_it_left_out():
    signed = images(LMS, SLH_DSA)
    machine = Machine(image_elf([key for key, _ in signed], flags=["-O0"]))
    for _, image in signed:
        assert_verifies(machine, image)


def knows(machine, type_name):
    """Whether a build gets past the key, to find that an empty signature is not valid."""
    key = blank_key(type_name)
    arguments = (key.scheme, key.raw, len(key.raw), key.parameters or 0, b"", 0, b"", 0)
    return {Result.SIGNATURE: True, Result.KEY: False}[machine.call("verify_with", *arguments)]


@pytest.mark.parametrize("share", range(2))
def test_a_build_knows_the_suites_of_its_keys_and_no_others(share):
    suite_of = {name: keytable.render_config([blank_key(name)]) for name in standard_types()}
    examples = {suite: name for name, suite in suite_of.items()}
    assert len(examples) == 4 + 7 + 7 + 6
    chosen = list(examples)[share::2]
    keys = [blank_key(examples[suite]) for suite in chosen]
    machine = Machine(build(["verify_with"], keys, flags=["-Werror"]))
    for name, suite in suite_of.items():
        assert knows(machine, name) == (suite in chosen), name


def with_engine(keys, macro, fails=lambda _call: False):
    """A machine with an emulated hash engine, and a list that gets whether each call failed."""
    sources = [FIRMWARE / "engine.c"]
    machine = Machine(build(["image_verify"], keys, flags=[f"-D{macro}"], sources=sources))
    engine = Machine(build(["hbs_sha256_blocks"], keys, "small"))
    registers, failures = [0, 0, 0], []

    def write_register(cpu, offset, _size, value, _):
        registers[offset // 4] = value
        if offset == 8:
            state_address, blocks_address, count = registers
            state = cpu.mem_read(state_address, 32)
            engine.call(
                "hbs_sha256_blocks", state, bytes(cpu.mem_read(blocks_address, 64 * count)), count
            )
            failures.append(fails(len(failures)))
            cpu.mem_write(state_address, bytes(32) if failures[-1] else bytes(state))

    machine.cpu.mmio_map(0x4000_0000, 0x1000, lambda *_: failures[-1], None, write_register, None)
    return machine, failures


def test_a_hash_engine_does_all_the_hashing():
    signed = images(LMS, XMSS)
    machine, _ = with_engine([key for key, _ in signed], "HBS_EXTERNAL_SHA256")
    assert not {"hbs_sha256_k", "round_constants"} & set(machine.symbols)
    for _, image in signed:
        assert_verifies(machine, image)


def test_the_library_takes_over_where_an_engine_fails():
    ((key, image),) = images(LMS)
    machine, failures = with_engine([key], "HBS_SHA256_ENGINE", lambda call: call % 3 == 0)
    assert_verifies(machine, image)
    assert set(failures) == {False, True}


def test_an_engine_that_reports_success_is_believed():
    ((key, image),) = images(LMS)
    machine, _ = with_engine([key], "HBS_SHA256_ENGINE", lambda _call: True)
    machine.cpu.mem_unmap(0x4000_0000, 0x1000)
    machine.cpu.mem_map(0x4000_0000, 0x1000)  # registers that do nothing, and read as success
    assert machine.call("image_verify", image, len(image)) == Result.DIGEST
