"""The `inspect` command."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from pathlib import Path

import click

from ..errors import InputError, VerificationError
from ..image import SignedImage, checking, read_signed
from ..keys.pubkey import load_public
from ..planning import Target, verify_cost
from ..schemes import PublicKey, types_of_signature
from ..support.message import Message
from . import common
from .target_options import board_option, profile_option


@dataclass(frozen=True, kw_only=True)
class _Facts:
    version: str
    size: int
    digest: bytes
    encrypted: bool
    classical: str | None
    scheme: str
    #: None if the signature fits several types and the key is not at hand.
    key_type: str | None
    possible_types: list[str]
    key_hash: bytes
    leaf: int | None
    counter: bytes | None
    signature_size: int
    #: None without the key, as are the exact steps.
    valid: bool | None
    steps: int | None
    board: str
    profile: str
    cycles: int
    signature_milliseconds: float
    image_milliseconds: float


@click.command(
    epilog=common.examples(
        "inspect signed.bin", "inspect -k product.pub.pem --board stm32f4_disco signed.hex"
    )
)
@click.option(
    "-k",
    "--key",
    type=common.FILE,
    help="The image's key, private or public, for the exact steps and the verdict.",
)
@common.scheme_option
@board_option
@profile_option
@common.json_option
@click.argument("imgfile", type=common.FILE)
def inspect(
    key: Path | None, scheme: str | None, board: str, profile: str, as_json: bool, imgfile: Path
) -> None:
    """Show an image's scheme, key, leaf, counter and cost to verify.

    The cost is modelled. The exit code does not say whether the image is valid: `verify` does.
    """
    image = read_signed(imgfile)
    public = load_public(key, scheme) if key else None
    if public and public.hash != image.key_hash:
        raise VerificationError(f"{imgfile} is signed by another key: {image.key_hash.hex()}")
    facts = _examine(image, public, Target(board, profile))
    if as_json:
        common.print_json(asdict(facts))
    else:
        _print(facts)


def _examine(image: SignedImage, public: PublicKey | None, target: Target) -> _Facts:
    if public:
        types = [public.completed(image.signature).type]
    else:
        types = types_of_signature(image.scheme, image.signature)
    if not types:
        raise InputError("the image's signature is not that of any known key type")
    key_type = types[0]
    # The types that share a size also share the place of the leaf's index.
    stand_in = PublicKey.blank(key_type)
    steps = public.steps(Message(image.digest), image.signature, image.counter) if public else None
    # On average the best counter lies halfway through the search.
    bits = math.log2(int.from_bytes(image.counter, "big") + 1) + 1 if image.counter else 0
    cost = verify_cost(key_type, key_type.expected_steps(bits) if steps is None else steps, target)
    return _Facts(
        version=image.version,
        size=image.size,
        digest=image.digest,
        encrypted=image.encrypted,
        classical=image.classical,
        scheme=key_type.family,
        key_type=key_type.name if len(types) == 1 else None,
        possible_types=[each.name for each in types],
        key_hash=image.key_hash,
        leaf=stand_in.leaf(image.signature),
        counter=image.counter,
        signature_size=len(image.signature),
        valid=_is_valid(image, public) if public else None,
        steps=steps,
        board=target.board,
        profile=target.profile,
        cycles=cost.cycles,
        signature_milliseconds=round(cost.milliseconds, 2),
        image_milliseconds=round(target.image_milliseconds(len(image.hashed)), 2),
    )


def _is_valid(image: SignedImage, public: PublicKey) -> bool:
    try:
        checking.verify([public], image.data, "the image")
    except VerificationError:
        return False
    return True


def _print(facts: _Facts) -> None:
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
            "Size": f"{facts.size} bytes" + ", flagged as encrypted" * facts.encrypted,
            "Digest": facts.digest,
            "Scheme": " or ".join(facts.possible_types),
            "Hybrid with": facts.classical,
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
