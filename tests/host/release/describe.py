"""Print what a version of the project offers to other programs, and what it demands of them.

Usage: describe.py TREE, with that tree's `hbs_sign` importable. Every fact is one line of text.
A later version may offer more and demand less. Nothing here names an internal module.
"""

import argparse
import contextlib
import inspect
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import click
import yaml

import hbs_sign
import hbs_sign.errors

TREE = Path(sys.argv[1])
offers = set()
demands = {}


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def command_line():
    with (
        mock.patch.object(click.Command, "main", autospec=True) as main,
        contextlib.suppress(SystemExit),
    ):
        runpy.run_module("hbs_sign", run_name="__main__")
    describe_command("sign-tool", main.call_args.args[0])


def describe_command(name, command):
    context = click.Context(command)
    offers.add(name)
    demands[name] = []
    position = 0
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            position += 1
            spellings = [f"argument {position}"]
        else:
            spellings = parameter.opts + parameter.secondary_opts
        if parameter.required:
            demands[name].append(spellings[0])
        traits = [f"accepts {choice}" for choice in getattr(parameter.type, "choices", ())]
        flag = getattr(parameter, "is_flag", False)
        traits.append("is a flag" if flag else f"takes {max(parameter.nargs, 1)}")
        if parameter.multiple or parameter.nargs < 0:
            traits.append("repeats")
        offers.update(f"{name} {spelling} {trait}" for spelling in spellings for trait in traits)
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            describe_command(f"{name} {child}", command.get_command(context, child))


def python_names():
    for name in hbs_sign.__all__:
        describe_object(f"hbs_sign.{name}", getattr(hbs_sign, name))
    for name, value in vars(hbs_sign.errors).items():
        if inspect.isclass(value) and issubclass(value, hbs_sign.SignToolError):
            describe_object(f"hbs_sign.errors.{name}", value)


def describe_object(name, value):
    offers.add(name)
    if inspect.isclass(value) and issubclass(value, Exception):
        offers.add(f"{name} exits with {getattr(value, 'exit_code', None)}")
        offers.update(f"{name} is a {base.__name__}" for base in value.__mro__)
        return
    if inspect.isclass(value):
        members = [*dir(value), *getattr(value, "__dataclass_fields__", ())]
        offers.update(f"{name}.{member}" for member in members if not member.startswith("_"))
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return
    demands[name] = []
    for position, parameter in enumerate(parameters):
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            offers.add(f"{name}({parameter.name}=)")
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            offers.add(f"{name}({parameter.name}) at {position}")
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.default is parameter.empty and not variadic:
            demands[name].append(parameter.name)


def c_library(scratch):
    """Each header's functions and macros, each constant's value, and each structure's layout."""
    library = TREE / "bootloader/hbs"
    gcc = ["gcc", "-std=c99", "-w", "-I", library / "include", "-I", library / "src"]
    headers = sorted((library / "include/hbs").glob("*.h"))
    for header in headers:
        (scratch / "one.c").write_text(f"#include <hbs/{header.name}>\n")
        output(*gcc, "-fsyntax-only", "-aux-info", scratch / "functions", scratch / "one.c")
        functions = re.findall(r"extern (.*\bhbs_\w+ \(.*\));", (scratch / "functions").read_text())
        offers.update(f"{header.name} declares {function}" for function in functions)
        macros = output(*gcc, "-E", "-dM", scratch / "one.c")
        for macro, body in re.findall(r"#define (HBS_\w+)(.*)", macros):
            offers.add(f"{header.name} defines {macro}")
            if re.fullmatch(r" (0x[\dA-Fa-f]+|\d+)U?", body) and "VERSION" not in macro:
                offers.add(f"{macro} is {int(body.rstrip('U'), 0)}")
        code = output(*gcc, "-E", "-P", scratch / "one.c")
        for structure, body in re.findall(r"(struct hbs_\w+) \{(.*?)\};", code, re.DOTALL):
            for position, member in enumerate(body.split(";")[:-1]):
                offers.add(f"{structure} has {' '.join(member.split())} at {position}")
    output(*gcc, "-c", *(library / "src").rglob("*.c"), cwd=scratch)
    symbols = output("nm", "--defined-only", *scratch.glob("*.o"))
    declared = " ".join(offers)
    for function in re.findall(r" T (hbs_\w+)", symbols):
        if f" {function} (" in declared:
            offers.add(f"the library defines {function}")


def kconfig():
    for path in [*TREE.glob("bootloader/**/Kconfig*"), *TREE.glob("boards/**/Kconfig*")]:
        prefix = "SB_CONFIG_" if "sysbuild" in path.relative_to(TREE).as_posix() else "CONFIG_"
        pattern = r"^(?:menu)?config (\w+)\n\s+(?:def_)?(bool|int|hex|string)?"
        for symbol, kind in re.findall(pattern, path.read_text(encoding="utf-8"), re.MULTILINE):
            offers.add(f"{prefix}{symbol} {kind}".strip())


def west_commands():
    listing = yaml.safe_load((TREE / "west.yml").read_text())["manifest"]["self"]["west-commands"]
    for script in yaml.safe_load((TREE / listing).read_text())["west-commands"]:
        sys.path.insert(0, str((TREE / script["file"]).parent))
        module = runpy.run_path(str(TREE / script["file"]))
        for command in script["commands"]:
            name = f"west {command['name']}"
            adder = argparse.ArgumentParser().add_subparsers()
            actions = module[command["class"]]().do_add_parser(adder)._actions
            demands[name] = [a.dest for a in actions if a.required and a.nargs != "*"]
            for action in actions:
                trait = "is a flag" if action.nargs == 0 else "takes a value"
                offers.update(f"{name} {word} {trait}" for word in action.option_strings or ["--"])


def make_targets():
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
    database = output("make", "--print-data-base", "-n", "help", cwd=TREE, env=environment)
    for block in database.split("\n\n"):
        rule = re.search(r"^([\w-]+):(.*)", block, re.MULTILINE)
        if rule and "Phony target" in block and (rule[2].strip() or "recipe to execute" in block):
            offers.add(f"make {rule[1]}")


command_line()
python_names()
with tempfile.TemporaryDirectory() as folder:
    c_library(Path(folder))
kconfig()
west_commands()
make_targets()
print(json.dumps({"offers": sorted(offers), "demands": demands}))
