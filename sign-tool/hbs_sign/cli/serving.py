"""The commands of the signing server: `serve` and `approve`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

import click

from ..errors import SignToolError, UsageError
from ..keys.protocol import KINDS, Approval
from ..support.address import KeyPlace
from ..support.wording import printable
from . import common


@click.command(epilog=common.examples("serve server.toml", "serve --check server.toml"))
@click.option("--check", is_flag=True, help="Open every key and certificate, and then stop.")
@common.json_option
@click.argument("config", type=common.FILE)
def serve(config: Path, check: bool, as_json: bool) -> None:
    """Sign for other machines over HTTPS, so that they need no private key.

    CONFIG is a TOML file that names the keys, and who may use each for what.
    """
    try:
        from ..server.running import Server
    except ModuleNotFoundError as error:
        raise SignToolError(
            f"the server needs {error.name}: pip install 'mcuboot-hbs[server]'"
        ) from None

    server = Server(config, common.passphrase_source)

    def announce(url: str | None) -> None:
        if as_json:
            common.print_json({"url": url, "keys": server.key_names})
            return
        for name in server.key_names:
            click.echo(f"Serving {url}/keys/{name}" if url else f"Ready to serve {name}")

    if check:
        announce(None)
    else:
        server.run(announce)


@click.command(
    epilog=common.examples(
        "approve -k https://sign.example.com/keys/product",
        "approve -k https://sign.example.com/keys/product DIGEST",
    )
)
@common.one_key_option("The key on a signing server, as https://HOST/keys/NAME.")
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    help="What DIGEST is the digest of. It is needed only before the request has been made.",
)
@common.json_option
@click.argument("digest", required=False)
def approve(key: KeyPlace, digest: str | None, kind: str | None, as_json: bool) -> None:
    """Approve the signing of one digest on a signing server, or list those that are waiting.

    DIGEST is an image's hash, or the SHA-256 of a file or a trust list, in hexadecimal. Whoever
    asked for the signature then asks again.
    """
    from ..operations import remote

    if digest is not None:
        approval = remote.approve(key, digest, kind=kind)
        common.print_json(asdict(approval)) if as_json else click.echo(_describe(approval))
        return
    if kind:
        raise UsageError("--kind needs a DIGEST")
    listed = remote.list_approvals(key)
    if as_json:
        common.print_json({"approvals": list(map(asdict, listed))})
    else:
        click.echo("\n".join(map(_describe, listed)) or "Nothing is waiting for approval.")


def _fact(value: str) -> str:
    """The caller chose some of these, and must not make one look like several."""
    return json.dumps(value, ensure_ascii=False) if set(value) & set(',"') else value


def _describe(approval: Approval) -> str:
    facts = ", ".join(f"{name} {_fact(value)}" for name, value in approval.facts.items())
    names = ", ".join(approval.approved_by) or "nobody yet"
    lines = [
        f"{approval.digest}  {approval.kind}{facts and ', '}{facts}",
        f"  requested by {', '.join(approval.requested_by) or 'nobody yet'}",
        f"  approved by {names} ({len(approval.approved_by)} of {approval.needed})",
    ]
    return "\n".join(map(printable, lines))
