"""The operations that describe an image, or take it apart."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError, UsageError, VerificationError
from ..image import SignedImage, checking, layout, read_signed
from ..image.firmware import read_image
from ..image.release import security_counter
from ..keys.anykey import load_public
from ..keys.detached import frame_of
from ..planning import DEFAULT_BOARD, PROFILES, Target, verify_cost
from ..schemes import PublicKey, types_of_signature
from ..schemes.registry import BY_TLV
from ..support.arguments import StrPath
from ..support.files import write_atomically
from ..support.message import Message
from ..support.outputs import check_output
from ..support.wording import option
from ..trust import reading


@dataclass(frozen=True, kw_only=True)
class ImageFacts:
    """An image's hash-based signature, and its modelled cost on a board."""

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
    #: The serials of the trust lists that it carries, and the role and product that it names.
    trust_serials: list[int] = field(default_factory=list)
    role: str | None = None
    product: str | None = None
    #: The counter against downgrades. `counter` is the one for tuning.
    security_counter: int | None = None


@dataclass(frozen=True)
class Listing:
    """An image's header, TLVs and trailer, as imgtool lists them."""

    text: str
    #: What imgtool printed besides.
    remarks: str


@dataclass(frozen=True, kw_only=True)
class Extracted:
    """The two files that were written from an image. The signature has not been verified."""

    message: Path
    signature: Path
    scheme: str
    key_hash: bytes
    digest: bytes
    counter: bytes | None


def inspect_image(
    image: StrPath,
    key: StrPath | None = None,
    *,
    scheme: str | None = None,
    board: str = DEFAULT_BOARD,
    profile: str = PROFILES[0],
) -> ImageFacts:
    """Tell an image's scheme, key, leaf, counter and cost to verify."""
    signed = read_signed(image)
    public = load_public(key, scheme) if key else None
    if public and public.hash != signed.key_hash:
        raise VerificationError(f"{image} is signed by another key: {signed.key_hash.hex()}")
    return _examine(signed, public, Target(board, profile))


def dump_image(image: StrPath, format: str = "human", *, output: StrPath | None = None) -> Listing:
    """List any MCUboot image as `human`, `yaml` or `json`."""
    from ..image import imgtool

    if format not in ("human", "yaml", "json"):
        raise UsageError(f"{option('--format')} cannot be {format!r}")
    path = Path(image)
    data = read_image(path)
    layout.parse_image(data, path)
    if output is not None:
        check_output(Path(output), [path])
    listing = Listing(*imgtool.dump(data, path, format))
    if output is not None:
        write_atomically(output, listing.text.encode())
    return listing


def extract_signature(
    image: StrPath, message: StrPath, signature: StrPath, *, framing: str | None = None
) -> Extracted:
    """Write the bytes that were signed and their signature, for a verifier that is not ours."""
    signed = read_signed(image)
    # The other verifier sees only the hash, so the link from the image to it is checked here.
    if not signed.matches_digest:
        cause = "is encrypted or changed" if signed.encrypted else "was changed after signing"
        raise VerificationError(f"{image} {cause}: it does not match its hash")
    scheme = BY_TLV[signed.scheme]
    framed = frame_of(scheme, framing) + signed.signature
    message, signature = Path(message), Path(signature)
    check_output(message, [Path(image)])
    check_output(signature, [Path(image), message])
    write_atomically(message, signed.digest + (signed.counter or b""))
    write_atomically(signature, framed)
    return Extracted(
        message=message,
        signature=signature,
        scheme=scheme.family,
        key_hash=signed.key_hash,
        digest=signed.digest,
        counter=signed.counter,
    )


def _examine(image: SignedImage, public: PublicKey | None, target: Target) -> ImageFacts:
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
    serials, role, product = [], None, None
    with contextlib.suppress(InputError):  # `trust show` says what is wrong
        serials = [listed.serial for listed in reading.carried_by(image, "the image")]
    with contextlib.suppress(InputError):
        role, product = reading.role_of(image, "the image") or (None, None)
    return ImageFacts(
        version=image.version,
        security_counter=security_counter(image),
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
        trust_serials=serials,
        role=role,
        product=product,
    )


def _is_valid(image: SignedImage, public: PublicKey) -> bool:
    try:
        checking.verify([public], image.data, "the image")
    except VerificationError:
        return False
    return True
