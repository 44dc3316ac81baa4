"""The `inspect` command."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from ..operations.inspecting import ImageFacts, inspect_image
from . import common
from .target_options import board_option, profile_option


@click.command(
    epilog=common.examples(
        "inspect signed.bin", "inspect -k product.pub.pem --board stm32f4_disco signed.hex"
    )
)
@common.one_key_option(
    "The image's key, private or public, for the exact steps and the verdict.", required=False
)
@common.scheme_option
@board_option
@profile_option
@common.json_option
@click.argument("imgfile", type=common.INPUT)
def inspect(
    key: Path | None, scheme: str | None, board: str, profile: str, as_json: bool, imgfile: Path
) -> None:
    """Show an image's scheme, key, leaf, tuning counter and cost to verify.

    The cost is modelled. The exit code does not say whether the image is valid: `verify` does.
    """
    facts = inspect_image(imgfile, key, scheme=scheme, board=board, profile=profile)
    if as_json:
        common.print_json(asdict(facts))
    else:
        _print(facts)


def _print(facts: ImageFacts) -> None:
    verdicts = {
        True: "valid",
        False: "not confirmed; `verify` says why",
        None: "not checked; give the key with -k",
    }
    counter = facts.counter and int.from_bytes(facts.counter, "big")
    if facts.valid is None:
        basis = "a typical signature" + (f" of {facts.possible_types[0]}" * (not facts.key_type))
    else:
        basis = "this signature"
    common.print_fields(
        {
            "Version": facts.version,
            "Security counter": facts.security_counter,
            "Size": f"{facts.size} bytes" + ", flagged as encrypted" * facts.encrypted,
            "Digest": facts.digest,
            "Role": facts.role,
            "Product": facts.product,
            "Trust lists": ", ".join(map(str, facts.trust_serials)) or None,
            "Scheme": " or ".join(facts.possible_types),
            "Hybrid with": facts.classical and f"{facts.classical}, not checked",
            "Key hash": facts.key_hash,
            "Leaf": facts.leaf,
            "Counter": "none (untuned)" if counter is None else counter,
            "Signature": f"{facts.signature_size} bytes, {verdicts[facts.valid]}",
            "Verifier steps": facts.steps,
            "Cost to verify": f"{facts.signature_milliseconds:.1f} ms ({facts.cycles} cycles) for "
            f"{basis}, {facts.image_milliseconds:.1f} ms to hash the image",
            "Modelled for": f"{facts.board}, {facts.profile} profile",
        }
    )
