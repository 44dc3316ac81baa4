"""The commands about sign-tool itself: `version` and `completion`."""

from __future__ import annotations

import click
from click.shell_completion import get_completion_class

from .. import __version__
from ..image import imgtool
from .common import examples, json_option, print_json


@click.command(epilog=examples("version"))
@json_option
def version(as_json: bool) -> None:
    """Print the version of the imgtool inside, as scripts expect.

    `sign-tool --version` prints sign-tool's own.
    """
    if as_json:
        print_json({"imgtool": imgtool.VERSION, "sign_tool": __version__})
    else:
        click.echo(imgtool.VERSION)


@click.command(
    epilog=examples(
        "completion bash > ~/.local/share/bash-completion/completions/sign-tool",
        "completion zsh > ~/.zfunc/_sign-tool",
        "completion fish > ~/.config/fish/completions/sign-tool.fish",
    )
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete commands, options and key types."""
    completer = get_completion_class(shell)
    assert completer
    click.echo(
        completer(context.find_root().command, {}, "sign-tool", "_SIGN_TOOL_COMPLETE").source()
    )
