"""Borrowing imgtool's options."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import click

from ..image import imgtool


def options_of(command: str, helps: Mapping[str, str]) -> Callable[[click.Command], click.Command]:
    """Give a command those options of one of imgtool's that `helps` describes."""

    def add(ours: click.Command) -> click.Command:
        for name, text in helps.items():
            option = imgtool.command_option(command, name)
            option.help, option.show_default, option.metavar = text, False, None
            ours.params.append(option)
        return ours

    return add
