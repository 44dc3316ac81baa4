"""An application of a user's, and the commands that build it."""

import json
import shutil
import subprocess
import sys

import pytest

KEY_TYPE = "lms-sha256-h5-w4"


def run(*command, check=True):
    result = subprocess.run(
        [str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert not check or result.returncode == 0, result.stdout
    return result


def require_workspace():
    if not shutil.which("west") or run("west", "help", "hbs-sign", check=False).returncode:
        pytest.skip("needs a west workspace that holds this module")


class Project:
    """A user's application outside the module, with a key whose path has spaces and an accent."""

    def __init__(self, folder):
        self.source = folder / "blink"
        self.build_dir = folder / "build"
        self.key = self.source / "my keys" / "clé 1.key"
        self.key.parent.mkdir(parents=True)
        self.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)",
            "find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})",
            "project(blink)",
            "target_sources(app PRIVATE main.c)",
        )
        self.write_program(1)
        self.write("prj.conf")

    def write(self, name, *lines):
        path = self.source / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def write_program(self, result):
        self.write("main.c", f"int main(void) {{ return {result}; }}")

    def use_key(self, key, *more):
        self.write(
            "sysbuild.conf",
            "SB_CONFIG_BOOT_HBS=y",
            f'SB_CONFIG_BOOT_HBS_KEY_FILE="{key.relative_to(self.source)}"',
            "SB_CONFIG_BOOT_HBS_TUNE=8",
            *more,
        )

    def sign_tool(self, *arguments, check=True):
        return run(sys.executable, "-m", "hbs_sign", *arguments, check=check)

    def keygen(self, *options):
        self.sign_tool("keygen", "-t", KEY_TYPE, "-k", self.key, *options)

    def leaves_used(self):
        command = [sys.executable, "-m", "hbs_sign", "status", "-k", self.key, "--json"]
        return json.loads(subprocess.check_output(command))["used"]  # warnings go to stderr

    def west(self, command, *arguments, check=True):
        return run("west", command, "-d", self.build_dir, *arguments, check=check)

    def build(self, *arguments, board="frdm_k64f", check=True):
        return self.west("build", "-b", board, self.source, *arguments, check=check)

    def output(self, name, image="blink"):
        return self.build_dir / image / "zephyr" / name
