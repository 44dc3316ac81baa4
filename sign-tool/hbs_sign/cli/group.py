"""The command group, and the one place that turns a failure into a message and an exit code."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from .. import __version__
from ..errors import SignToolError, UsageError
from ..support import wording
from .common import examples, json_output, print_json

INTERRUPTED = 130
_ALLOCATIONS_PER_COLLECTION = 200_000

# Each command's module is imported on demand, because start-up is most of an untuned signing.
_COMMANDS = {
    "approve": ("serving", "approve"),
    "ceremony": ("custody", "ceremony"),
    "completion": ("about", "completion"),
    "create": ("sign", "sign"),
    "dumpinfo": ("examine", "dumpinfo"),
    "extract": ("detached", "extract"),
    "getpriv": ("keys", "getpriv"),
    "getpub": ("keys", "getpub"),
    "getpubhash": ("keys", "getpubhash"),
    "inspect": ("inspection", "inspect"),
    "keygen": ("keygen", "keygen"),
    "keyinfo": ("keys", "keyinfo"),
    "keytable": ("keytable", "keytable"),
    "mirror": ("custody", "mirror"),
    "passwd": ("custody", "passwd"),
    "plan": ("plan", "plan"),
    "policy": ("policy", "policy"),
    "serve": ("serving", "serve"),
    "sign": ("sign", "sign"),
    "sign-file": ("detached", "sign_file"),
    "trust": ("trust", "trust"),
    "verify": ("examine", "verify"),
    "verify-file": ("detached", "verify_file"),
    "version": ("about", "version"),
}


def _load(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"{__package__}.{module}"), name)


def _state_commands() -> dict[str, click.Command]:
    return {command.name: command for command in _load("state_commands", "COMMANDS")}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*_COMMANDS, *_state_commands()])

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands with their whole summaries, which click would cut short."""
        commands = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        with formatter.section("Commands"):
            formatter.write_dl(
                [
                    (name, command.get_short_help_str(200))
                    for name, command in commands.items()
                    if command and command.name == name
                ]
            )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return _state_commands().get(cmd_name)
        command: click.Command = _load(*_COMMANDS[cmd_name])
        return command


@click.group(
    "sign-tool",
    cls=_LazyGroup,
    invoke_without_command=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples(
        "keygen -k product.key",
        "sign -k product.key -v 1.0.0 -H 0x200 -S 0x60000 zephyr.bin signed.bin",
        "verify -k product.key signed.bin",
        "status -k product.key",
    ),
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@click.pass_context
def sign_tool(context: click.Context) -> None:
    """Sign MCUboot images with LMS, HSS, XMSS, XMSS^MT or SLH-DSA.

    With a classical key, each command does what imgtool does.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def all_commands() -> dict[str, click.Command]:
    """Each command that does some work, under the words that run it. Aliases are left out."""
    context = click.Context(sign_tool)
    found: dict[str, click.Command] = {}
    for name in sign_tool.list_commands(context):
        command = sign_tool.get_command(context, name)
        if isinstance(command, click.Group):
            found |= {f"{name} {word}": each for word, each in sorted(command.commands.items())}
        elif command and command.name == name:
            found[name] = command
    return found


def main(arguments: Sequence[str] | None = None) -> int:
    """Run sign-tool and return its exit code."""
    json_output.pending = "--json" in (sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may be beyond its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None:
        # A short-lived process gains nothing by collecting its imports.
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        atexit.register(gc.freeze)
    try:
        with wording.command_line():
            code = sign_tool.main(arguments, prog_name="sign-tool", standalone_mode=False)
    except SignToolError as error:
        return _fail(type(error).__name__, str(error), error.exit_code)
    except click.UsageError as error:
        hint = f" (see `{error.ctx.command_path} --help`)" if error.ctx else ""
        # imgtool sometimes gives an exception in place of the message.
        message = str(error.format_message()).removesuffix(".") + hint
        return _fail(UsageError.__name__, message, error.exit_code)
    except click.ClickException as error:
        return _fail(SignToolError.__name__, str(error.format_message()), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        return _fail("Interrupted", "interrupted", INTERRUPTED)
    except MemoryError:
        return _fail(SignToolError.__name__, "out of memory", SignToolError.exit_code)
    except OSError as error:
        return _fail(SignToolError.__name__, str(error), SignToolError.exit_code)
    return code if isinstance(code, int) else 0


def _fail(kind: str, message: str, exit_code: int) -> int:
    message = wording.without_passwords(" ".join(map(str.strip, message.splitlines())))
    click.echo(f"Error: {message}", err=True)
    try:
        if json_output.pending:
            print_json({"error": kind, "message": message, "exit_code": exit_code})
        sys.stdout.flush()
    except OSError:
        # Standard output is full or closed. Python would try it again on leaving, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return exit_code
