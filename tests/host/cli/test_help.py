"""--help, shell completion, and the completeness of the command reference."""

import dataclasses
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import pytest

from hbs_sign import ImageOptions, SignResult, errors
from hbs_sign.cli.group import all_commands
from tests.support.tool import PROCESS, ok

DOCS = Path(__file__).parents[3] / "docs"
REFERENCE = (DOCS / "reference/commands.md").read_text(encoding="utf-8")
COMMANDS = all_commands()
REGENERATE = "run python scripts/command_reference.py"


def options_of(name):
    return [each for each in COMMANDS[name].params if isinstance(each, click.Option)]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_explains_each_option_and_has_examples_that_parse(name):
    assert all(option.help for option in options_of(name))
    examples = ok(*name.split(), "--help").out.partition("Examples:\n")[2].strip().splitlines()
    assert examples
    for example in examples:
        program, command, *arguments = shlex.split(re.split(r" [>|#] ", example)[0])
        assert program == "sign-tool"
        if command not in COMMANDS:
            command += f" {arguments.pop(0)}"
        COMMANDS[command].make_context(command, arguments)


def test_the_reference_has_exactly_the_commands_and_their_options():
    table = REFERENCE.partition("\n## Commands\n")[2]
    documented = dict(re.findall(r"^\| `([a-z0-9-]+(?: [a-z]+)?).* \| (.*) \|$", table, re.M))
    assert documented.keys() == COMMANDS.keys(), REGENERATE
    for name, cell in documented.items():
        spelled = [max(option.opts, key=len) for option in options_of(name)]
        assert re.findall("`(.*?)`", cell) == spelled, f"{name}: {REGENERATE}"


def test_the_reference_has_every_exit_code():
    for kind in vars(errors).values():
        if isinstance(kind, type) and kind is not errors.SignToolError:
            assert f"| {kind.exit_code} | `{kind.__name__}` |" in REFERENCE


def test_the_api_page_has_every_field():
    page = (DOCS / "reference/python-api.md").read_text(encoding="utf-8")
    for field in dataclasses.fields(ImageOptions) + dataclasses.fields(SignResult):
        assert f"`{field.name}`" in page


@pytest.mark.skipif(not shutil.which("bash") or os.name != "posix", reason="needs bash")
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("sign-tool sign-", ["sign-file"]),
        ("sign-tool sign --tune-", ["--tune-time", "--tune-steps", "--tune-device"]),
        ("sign-tool keygen -t slh-dsa-sha2-128", ["slh-dsa-sha2-128s", "slh-dsa-sha2-128f"]),
    ],
)
def test_bash_completes(folder, line, offered):
    tool = folder / "sign-tool"
    tool.write_text(f'#!/bin/sh\nexec {shlex.join(PROCESS)} "$@"\n')
    tool.chmod(0o755)
    script = f"""
        eval "$(./sign-tool completion bash)"
        COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
        _sign_tool_completion ./sign-tool
        echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script(shell):
    assert f"_SIGN_TOOL_COMPLETE={shell}_complete" in ok("completion", shell).out
