"""Builds the two C extensions. Everything else about the package is in pyproject.toml."""

from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

OLDEST_PYTHON = ("cp310", "0x030A0000")


class OptimizingBuild(build_ext):
    """The kernels rely on unrolled and vectorised loops, which GCC leaves out below -O3."""

    def build_extension(self, ext):
        if self.compiler.compiler_type == "msvc":
            ext.extra_compile_args = ["/O2", "/std:c11"]
        else:
            ext.extra_compile_args = ["-O3", "-g0", "-std=gnu11", "-fvisibility=hidden"]
        super().build_extension(ext)


def extension(name, modules, library, include_dirs=(), macros=()):
    """A stable-ABI extension of the files `modules` and the C files in the folder `library`."""
    folders = [library, "bootloader/hbs"]
    return Extension(
        f"hbs_sign.{name}",
        sources=[*modules, *sorted(glob(f"{library}/*.c"))],
        depends=sorted(h for folder in folders for h in glob(f"{folder}/**/*.h", recursive=True)),
        include_dirs=list(include_dirs),
        define_macros=[("Py_LIMITED_API", OLDEST_PYTHON[1]), *macros],
        py_limited_api=True,
    )


EXTENSIONS = [
    extension("_kernels", ["sign-tool/native/kernels_module.c"], "sign-tool/native/kernels"),
    extension(
        "_verifier",
        ["sign-tool/native/verifier_module.c", "sign-tool/native/verifier_trust.c"],
        "bootloader/hbs/src",
        ["bootloader/hbs/include", "bootloader/hbs/src"],
        [("HBS_TRUST", "1")],
    ),
]

setup(
    ext_modules=EXTENSIONS,
    cmdclass={"build_ext": OptimizingBuild},
    options={"bdist_wheel": {"py_limited_api": OLDEST_PYTHON[0]}},
)
