"""The C's tables and constants against their definitions, and the promises of its headers."""

import itertools
import math
import re
import subprocess

import pytest

import hbs_sign
from hbs_sign.keys import keytable
from hbs_sign.schemes import parse_type
from hbs_sign.schemes.winternitz import Winternitz
from tools.m4.build import blank_key
from tools.rigs.library import LIBRARY

PRIMES = [n for n in range(2, 410) if all(n % d for d in range(2, n))]


def numbers(file):
    return [int(text, 16) for text in re.findall(r"0x\w+", (LIBRARY / "src" / file).read_text())]


def cube_root(number):
    root = 0
    for bit in reversed(range(number.bit_length() // 3 + 1)):
        if (root | 1 << bit) ** 3 <= number:
            root |= 1 << bit
    return root


@pytest.mark.parametrize(("name", "bits", "rounds"), [("sha256", 32, 64), ("sha512", 64, 80)])
def test_sha2_constants_are_the_fractions_of_roots_of_primes(name, bits, rounds):
    roots = [math.isqrt(prime << 2 * bits) for prime in PRIMES[:8]]
    roots += [cube_root(prime << 3 * bits) for prime in PRIMES[:rounds]]
    assert numbers(f"{name}_constants.h") == [root % 2**bits for root in roots]


def test_keccak_constants_come_from_the_shift_register():
    register, constants = 1, [0] * 24
    for number, j in itertools.product(range(24), range(7)):
        constants[number] |= (register & 1) << (2**j - 1)
        register = register << 1 ^ (0x171 if register & 0x80 else 0)
    assert numbers("keccak_constants.h") == constants


def rows(file):
    """Each row of a table of sets as its name, code, suite and numbers."""
    guard = None
    for line in (LIBRARY / "src" / file).read_text().splitlines():
        guard = line.split()[-1] if line.startswith("#if") else guard
        if found := re.fullmatch(r"\t\{(\w+), (\w+), ([\d, ]+)\}, +/\* (\S+) \*/", line):
            assert found[2] == guard
            yield found[4], int(found[1], 0), found[2], [int(n) for n in found[3].split(",")]


def suite_of(key_type):
    rendered = keytable.render_config([blank_key(key_type.name)])
    return re.search(r"\((\w+)\)", rendered)[1]


def test_each_lms_row_is_the_type_that_it_names():
    table = list(rows("lms_sets.c"))
    assert len({name for name, *_ in table}) == 16 + 20
    for name, code, suite, (parameter,) in table:
        kind, function, n, last = name.lower().split("_")
        function = {"sha256": "sha256", "shake": "shake256"}[function] + "-192" * (n[1:] == "24")
        shape, offset = (f"h5-{last}", 4) if kind == "lmots" else (f"{last}-w1", 0)
        key = blank_key(f"lms-{function}-{shape}")
        assert key.raw[offset : offset + 4] == code.to_bytes(4, "big"), name
        assert (suite, parameter) == (suite_of(key.type), int(last[1:])), name


def test_each_xmss_row_is_the_set_that_it_names():
    table = list(rows("xmss_sets.c"))
    assert len({name for name, *_ in table}) == 21 + 56
    for name, code, suite, shape in table:
        key_type = parse_type(re.sub("[_/]", "-", name.lower()))
        assert (code, suite) == (key_type.code, suite_of(key_type)), name
        assert shape == [key_type.height, key_type.depth, key_type.index_size], name


def test_each_slh_dsa_row_gives_the_size_of_its_signatures():
    sizes = {
        "128s": 7856,
        "128f": 17088,
        "192s": 16224,
        "192f": 35664,
        "256s": 29792,
        "256f": 49856,
        "128-24": 3856,
        "192-24": 7752,
        "256-24": 14944,
    }
    table = list(rows("slh_dsa_sets.c"))
    assert len({name for name, *_ in table}) == 12 + 6
    for name, code, suite, (h, d, h_prime, a, k, lg_w, m) in table:
        key_type = parse_type(name.lower())
        n, chains = key_type.n, Winternitz(key_type.n, lg_w).chains
        assert (code, suite, h) == (key_type.arc, suite_of(key_type), d * h_prime), name
        assert n * (1 + k * (1 + a) + h + d * chains) == sizes[name.split("-", 3)[3]], name
        assert m == sum(-(-bits // 8) for bits in (k * a, h - h_prime, h_prime)), name


def complaints(source):
    command = ["cc", "-std=c99", "-pedantic", f"-I{LIBRARY / 'include'}", "-xc", "-S", "-o-", "-"]
    includes = "#include <hbs/boot.h>\n#include <hbs/keys.h>\n"
    return subprocess.run(command, input=includes + source, capture_output=True, text=True).stderr


def test_the_version_is_that_of_sign_tool():
    parts = ", ".join(re.findall(r"\d+", hbs_sign.__version__)[:3])
    assert complaints(f"#if HBS_VERSION != HBS_MAKE_VERSION({parts})\n#error\n#endif\n") == ""


@pytest.mark.parametrize(
    "call",
    [
        "hbs_verify(hbs_keys, 0, 0, 0)",
        "hbs_image_check(hbs_keys, hbs_key_count, 0, 0)",
        "hbs_image_verify(hbs_keys, hbs_key_count, 0)",
        "hbs_boot_check(hbs_keys, hbs_key_count, 0, 0)",
        "hbs_boot_may_jump(0, 0)",
    ],
)
def test_a_dropped_result_draws_a_warning(call):
    assert complaints(f"hbs_result f(void) {{ return {call}; }}") == ""
    assert "unused-result" in complaints(f"void f(void) {{ {call}; }}")
