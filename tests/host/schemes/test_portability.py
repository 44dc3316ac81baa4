"""The signer's C on other processors and systems, and under the sanitizers."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from hbs_sign import _kernels

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
NATIVE = ROOT / "sign-tool" / "native"
KERNELS = sorted(NATIVE.glob("kernels/*.c"))
MODULE = NATIVE / "kernels_module.c"
DRIVER = HERE / "kernel_driver.c"
STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wvla", "-Wshadow", "-Werror", f"-I{NATIVE}"]
LIMITED_API = "-DPy_LIMITED_API=0x030A0000"
PATTERN = bytes(range(256)) * 4

CASES = [  # as enum field in kernel_driver.c
    (0, 0, 32, 4, 67, 86, 580),
    (0, 0, 24, 2, 101, 50, 172),
    (0, 3, 32, 1, 265, 135, 148),
    (1, 0, 32, 4, 67, 160, 580),
    (1, 0, 24, 4, 51, 1021, 440),
    (1, 1, 64, 4, 5, 300, 1090),
    (2, 0, 24, 4, 51, 57, 440),
    (3, 2, 32, 1, 1, 168, 148),
]


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is not installed")


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def expected_line(kind, function, n, bits, chains, size, least_sum):
    """What the driver should print, according to this machine's portable kernel."""
    hash = (0, function, n)
    seeds = PATTERN[:n], PATTERN[64 : 64 + (16 if kind == 0 else n)]
    tree = (kind, hash, bits, chains, *seeds, 10, 1, 2, 3)
    nodes = [
        _kernels.leaves(tree, 100, 18),
        _kernels.parents(tree, 3, 5, PATTERN[: 2 * n]),
        _kernels.sign(tree, 100, bytes(i % (1 << bits) for i in range(chains))),
    ]
    counter = _kernels.find(
        hash, _kernels.absorb(hash, None, PATTERN[:size]), bits, least_sum, 0, 5000
    )
    assert 0 < counter < 5000
    return " ".join([*(part.hex() for part in nodes), str(counter)])


def check_driver(emulator, kernels):
    cases = "".join(" ".join(map(str, case)) + "\n" for case in CASES)
    expected = [f"{kernel} {expected_line(*case)}" for case in CASES for kernel in kernels]
    assert run(*emulator, input=cases).splitlines() == expected


@needs("aarch64-linux-gnu-gcc", "qemu-aarch64")
def test_armv8_kernel(tmp_path):
    program = tmp_path / "driver"
    run("aarch64-linux-gnu-gcc", *STRICT, "-O2", "-static", DRIVER, *KERNELS, "-o", program)
    check_driver(["qemu-aarch64", "-cpu", "max", program], ["portable", "armv8"])


@needs("gcc", "qemu-x86_64")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs a compiler for x86-64")
def test_older_x86_processors_get_only_the_kernels_that_they_can_run(tmp_path):
    program = tmp_path / "driver"
    run("gcc", *STRICT, "-static", DRIVER, *KERNELS, "-o", program)
    check_driver(["qemu-x86_64", "-cpu", "Nehalem", program], ["portable"])
    check_driver(["qemu-x86_64", "-cpu", "Haswell", program], ["portable", "avx2"])


@needs("gcc", "clang")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs a compiler for x86-64")
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_wide_register_slows_the_sha_instructions(compiler):
    assembly = run(compiler, "-O3", "-S", "-o-", NATIVE / "kernels" / "sha_ni_avx.c")
    assert "sha256rnds2" in assembly
    assert "vpaddd" in assembly
    assert "%ymm" not in assembly


@pytest.fixture
def windows_python(tmp_path):
    """Flags for Python's headers, with the little that the stable ABI needs from Windows' own."""
    headers = shutil.copytree(sysconfig.get_path("include"), tmp_path / "python")
    sizes = {"INT": 4, "LONG": 4, "LONG_LONG": 8, "SIZE_T": 8, "VOID_P": 8, "WCHAR_T": 2}
    lines = [f"#define SIZEOF_{name} {size}" for name, size in sizes.items()]
    lines += [f"#define HAVE_{name} 1" for name in ("SSIZE_T", "SYS_TYPES_H", "DECLSPEC_DLL")]
    (headers / "pyconfig.h").write_text("\n".join(["#include <stdio.h>", *lines, ""]))
    return [f"-isystem{headers}", LIMITED_API]


@needs("x86_64-w64-mingw32-gcc")
def test_cross_compiles_for_windows(tmp_path, windows_python):
    compiler = ["x86_64-w64-mingw32-gcc", *STRICT, "-Wpedantic"]
    run(*compiler, DRIVER, *KERNELS, "-o", tmp_path / "driver.exe")
    run(*compiler, *windows_python, "-c", MODULE, "-o", tmp_path / "module.o")
    assert b"PyInit__kernels" in (tmp_path / "module.o").read_bytes()


@needs("clang")
@pytest.mark.parametrize("target", ["x86_64-pc-windows-msvc", "arm64-apple-macos11"])
def test_clang_compiles_for_the_msvc_and_apple_targets(tmp_path, target):
    """Their C libraries are not at hand, so the four functions that we use are declared here."""
    (tmp_path / "stdlib.h").write_text("#include <stddef.h>\nvoid *malloc(size_t), free(void *);\n")
    (tmp_path / "string.h").write_text(
        "void *memcpy(void *, const void *, __SIZE_TYPE__), *memset(void *, int, __SIZE_TYPE__);\n"
    )
    flags = [f"--target={target}", "-ffreestanding", f"-isystem{tmp_path}", "-Wconversion"]
    run("clang", *STRICT, *flags, "-c", *KERNELS, cwd=tmp_path)
    kernel = "armv8" if target.startswith("arm") else "sha_ni"
    assert f"hbs_use_{kernel}".encode() in (tmp_path / f"{kernel}.o").read_bytes()


@needs("gcc")
@pytest.mark.skipif(sys.platform != "linux", reason="preloads the sanitizer as Linux does")
def test_kernel_tests_pass_under_asan_and_ubsan(tmp_path):
    library = tmp_path / "_kernels.abi3.so"
    sanitize = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    python = [f"-isystem{sysconfig.get_path('include')}", LIMITED_API]
    run("gcc", *STRICT, *sanitize, *python, "-shared", "-fPIC", MODULE, *KERNELS, "-o", library)
    program = (
        "import sys, hbs_sign, pytest\n"
        "hbs_sign.__path__.insert(0, sys.argv[1])\n"
        "from hbs_sign import _kernels\n"
        "assert _kernels.__file__.startswith(sys.argv[1])\n"
        "sys.exit(pytest.main(sys.argv[2:]))"
    )
    environment = os.environ | {
        "LD_PRELOAD": run("gcc", "-print-file-name=libasan.so").strip(),
        "ASAN_OPTIONS": "detect_leaks=0",  # the interpreter does not free everything
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    tests = ["-qs", "-k", "not identical", "-p", "no:cacheprovider", HERE / "test_kernels.py"]
    assert " passed" in run(sys.executable, "-c", program, tmp_path, *tests, env=environment)
