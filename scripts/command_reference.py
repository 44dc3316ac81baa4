"""Rewrite the second half of docs/reference/commands.md from the commands' own help."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from pathlib import Path

import click

from hbs_sign.cli.group import sign_tool

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/commands.md"
MARK = "<!-- scripts/command_reference.py writes the rest of this page. -->\n"


def commands() -> Iterator[tuple[str, click.Context]]:
    """Each command under its own name, which leaves out aliases."""
    root = click.Context(sign_tool, info_name="sign-tool")
    for name in sign_tool.list_commands(root):
        command = sign_tool.get_command(root, name)
        if command and command.name == name:
            yield name, click.Context(command, root, name)


def section(name: str, context: click.Context) -> Iterator[str]:
    command = context.command
    yield f"\n### {name}\n"
    yield f"`sign-tool {name} {' '.join(command.collect_usage_pieces(context))}`\n"
    yield inspect.cleandoc(command.help or "").replace("\b\n", "") + "\n"
    if rows := list(filter(None, (each.get_help_record(context) for each in command.params))):
        yield "| Option | Meaning |\n|---|---|"
        for row in rows:
            option, meaning = (" ".join(cell.split()).replace("|", "\\|") for cell in row)
            yield f"| `{option}` | {meaning} |"
        yield ""
    examples = (command.epilog or "").partition("Examples:\n")[2].splitlines()
    yield "\n".join(["```console", *(f"$ {line.strip()}" for line in examples), "```"])


def reference() -> Iterator[str]:
    yield "\n| Command | Purpose |\n|---|---|"
    for name, context in commands():
        yield f"| [`{name}`](#{name}) | {context.command.get_short_help_str(200)} |"
    for name, context in commands():
        yield from section(name, context)


if __name__ == "__main__":
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    PAGE.write_text(written + MARK + "\n".join(reference()) + "\n", encoding="utf-8")
