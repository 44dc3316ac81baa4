"""Rewrite the table that ends docs/reference/commands.md from the commands' own help."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

from hbs_sign.cli.group import all_commands

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/commands.md"
MARK = "<!-- scripts/command_reference.py writes the rest of this page. -->\n"


def row(name: str, context: click.Context) -> str:
    command = context.command
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    usage = " ".join([name, *arguments]).replace("|", "\\|")
    options = (each for each in command.params if isinstance(each, click.Option))
    names = " ".join(f"`{max(option.opts, key=len)}`" for option in options)
    return f"| `{usage}` | {command.get_short_help_str(200)} | {names} |\n"


def table() -> Iterator[str]:
    yield "\n| Command | Purpose | Options |\n|---|---|---|\n"
    for name, command in all_commands().items():
        yield row(name, click.Context(command, info_name=name))


if __name__ == "__main__":
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    PAGE.write_text(written + MARK + "".join(table()), encoding="utf-8")
