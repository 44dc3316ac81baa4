"""The operations that sign a trust list, describe one, or prepare one for the factory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError, SignerError, UsageError
from ..image.firmware import is_hex
from ..image.ihex import encode_hex
from ..image.layout import TLV_HEADER_SIZE, TLV_OVERHEAD
from ..keys.anykey import load_public
from ..keys.keytable import render_config
from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..schemes import Progress, PublicKey, Tuning
from ..signers.fixed import FixedSigner
from ..signers.signer import Signer
from ..support.arguments import Passphrases, StrPath, several_paths
from ..support.files import update_files, write_atomically
from ..support.inputs import MIB
from ..support.message import Message
from ..support.outputs import check_output, key_paths
from ..support.wording import option
from ..trust import encoding, reading, rules
from ..trust.model import ListSignature, TrustList, names_of
from ..trust.source import read_source
from .signing import open_signer

_PARTITION_LIMIT = MIB


@dataclass(frozen=True, kw_only=True)
class ListedKeyFacts:
    """One key of a trust list."""

    key_type: str
    key_hash: bytes
    #: Only the list's source names it.
    file: Path | None
    may: list[str]
    #: The first and the last leaf of each range.
    revoked_leaves: list[list[int]]


@dataclass(frozen=True, kw_only=True)
class ListFacts:
    """What one trust list says. Its signature has not been verified."""

    product: str
    serial: int
    #: Without the signature.
    size: int
    #: The SHA-256 of those bytes, as in the signer's log.
    digest: bytes
    keys: list[ListedKeyFacts]
    reserve: list[str]
    #: The hash of the key that it claims to be signed by.
    signed_by: bytes | None

    @classmethod
    def of(cls, listed: TrustList) -> ListFacts:
        keys = [
            ListedKeyFacts(
                key_type=key.public.type.name,
                key_hash=key.public.hash,
                file=key.file,
                may=names_of(key.rights),
                revoked_leaves=key.revoked.to_json(),
            )
            for key in listed.keys
        ]
        return cls(
            product=listed.product,
            serial=listed.serial,
            size=len(listed.body),
            digest=Message(listed.body).sha256(),
            keys=keys,
            reserve=[each.name for each in listed.reserved or ()],
            signed_by=listed.signature.key_hash if listed.signature else None,
        )


@dataclass(frozen=True, kw_only=True)
class TrustFacts:
    """The trust lists in one file, oldest first."""

    #: source, message, signed, store or image.
    kind: str
    lists: list[ListFacts]
    #: The bytes that carrying them adds to an image, at most; 0 if they are not signed.
    tlv_size: int


@dataclass(frozen=True, kw_only=True)
class ListReport:
    """A trust list that was written to a file."""

    output: Path
    list: ListFacts
    #: None for a factory list or an exported message, which have no signature.
    result: SignResult | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class TrustConfig:
    """What a bootloader's build needs to know about its factory list."""

    #: The types that the list names, then those that it reserves.
    types: tuple[str, ...]
    #: The most bytes that a signature by one of them adds to an image.
    tlv_size: int
    product: str
    serial: int
    list_size: int
    #: The key files that the list names.
    files: tuple[Path, ...]


def sign_trust_list(
    key: StrPath | Signer,
    source: StrPath,
    output: StrPath,
    *,
    previous: Sequence[StrPath] = (),
    reinstate: bool = False,
    export_message: bool = False,
    signature: StrPath | None = None,
    signer_command: str | None = None,
    signer_cache: StrPath | None = None,
    scheme: str | None = None,
    passphrase: Passphrases | None = None,
    release: bool = False,
    state: StrPath | None = None,
    progress: Progress | None = None,
    protect: Sequence[StrPath] = (),
) -> ListReport:
    """Sign the list in a TOML file or an exported message. Every check comes before the leaf.

    `previous` is the factory list, then the lists that followed it.
    """
    ways = {
        option("--export-message"): export_message,
        option("--fix-sig", "signature"): signature is not None,
        option("--signer-command"): signer_command is not None or signer_cache is not None,
        "a Signer": isinstance(key, Signer),
    }
    if len(chosen := [name for name, is_given in ways.items() if is_given]) > 1:
        raise UsageError(f"give only one of {' and '.join(chosen)}")
    new, previous = _unsigned(Path(source)), several_paths(previous)
    history = [listed for path in previous for listed in reading.read_lists(Path(path))]
    public = key.public if isinstance(key, Signer) else load_public(key, scheme)
    warnings = tuple(rules.check_successor(history, new, public, reinstate))

    output = Path(output)
    inputs = [source, *previous, *protect, *filter(None, [signature])]
    used = [*_files_of(new, *history), *map(Path, inputs)]
    used += [] if isinstance(key, Signer) else key_paths(Path(key))
    check_output(output, used)
    if export_message:
        write_atomically(output, new.body)
        return ListReport(output=output, list=ListFacts.of(new), warnings=warnings)

    if isinstance(key, Signer):
        signer = key
    elif signature is not None:
        signer = FixedSigner(public, Path(signature))
    else:
        signer = open_signer(
            key,
            signer_command=signer_command,
            signer_cache=signer_cache,
            scheme=scheme,
            passphrase=passphrase,
            release=release,
            state=state,
            progress=progress,
        )
    check_output(output, signer.files())
    result = _sign(signer, new, history[-1] if history else None)
    signed = replace(new, signature=ListSignature(public.hash, public.scheme, result.signature))
    write_atomically(output, encoding.encode_signed(signed))
    return ListReport(
        output=output, list=ListFacts.of(signed), result=result, warnings=warnings + result.warnings
    )


def _sign(signer: Signer, new: TrustList, old: TrustList | None) -> SignResult:
    def check_leaf(leaf: int | None) -> None:
        if old:
            rules.check_leaf(old, signer.public, "trust", leaf)
        rules.check_owner_is_left(new, signer.public, leaf)

    message, untuned = Message(new.body), "a trust list has no room for a tuning counter"
    if signer.tuned or (signer.public.type.complete and signer.blank(message).counter):
        raise UsageError(f"{untuned}, so its signature must not be tuned")
    check_leaf(signer.next_leaf(message))
    result = signer.serve(SignRequest(message, tuning=Tuning()))
    if result.counter:
        raise SignerError(f"the signer's answer is tuned, but {untuned}")
    check_leaf(result.leaf)  # not every signer can tell beforehand
    return result


def show_trust(file: StrPath) -> TrustFacts:
    """Describe the lists in a TOML file, a signed list, a factory list or an image."""
    found = reading.read_file(Path(file))
    chain = sum(len(encoding.encode_signed(each)) for each in found.lists if each.signature)
    return TrustFacts(
        kind=found.kind,
        lists=[ListFacts.of(listed) for listed in found.lists],
        # The TLV may be the first of the protected area, which has a header of the same size.
        tlv_size=chain and chain + 2 * TLV_HEADER_SIZE,
    )


def write_factory_list(
    source: StrPath, output: StrPath, *, size: int, address: int | None = None
) -> ListReport:
    """Write all `size` bytes of a new device's trust partition, as Intel HEX or as a binary."""
    listed, output = reading.read_lists(Path(source))[-1], Path(output)
    rules.check_alone(listed)
    if not 2 * encoding.BANK_MINIMUM <= size <= _PARTITION_LIMIT or size % 2:
        raise UsageError(
            f"{option('--size')} is that of the whole partition, whose two equal banks need "
            f"{2 * encoding.BANK_MINIMUM} bytes at least, and at most {_PARTITION_LIMIT}"
        )
    if is_hex(output) != (address is not None):
        raise UsageError(f"give {option('--address')} for a .hex file, and for no other")
    if address is not None and not 0 <= address <= (1 << 32) - size:
        raise UsageError(f"a partition at {address:#x} lies outside the 32-bit address space")
    check_output(output, [Path(source), *_files_of(listed)])
    partition = encoding.factory_partition(listed, size)
    write_atomically(output, partition if address is None else encode_hex([(address, partition)]))
    return ListReport(output=output, list=ListFacts.of(replace(listed, signature=None)))


def write_trust_config(source: StrPath, out_dir: StrPath) -> TrustConfig:
    """Write hbs_user_config.h for a bootloader whose factory list is this TOML file."""
    listed = read_source(Path(source))
    rules.check_alone(listed)
    types = [*(key.public.type for key in listed.keys), *(listed.reserved or ())]
    config = render_config(map(PublicKey.blank, types)) + "#define HBS_TRUST 1\n"
    update_files(Path(out_dir), {"hbs_user_config.h": config.encode()})
    return TrustConfig(
        types=tuple(each.name for each in types),
        tlv_size=TLV_OVERHEAD + max(each.signature_size for each in types),
        product=listed.product,
        serial=listed.serial,
        list_size=len(listed.body),
        files=tuple(key.file for key in listed.keys if key.file),
    )


def _unsigned(path: Path) -> TrustList:
    found = reading.read_file(path)
    if found.kind not in ("source", "message"):
        raise InputError(f"{path} is neither a list's TOML nor its exported message")
    return found.lists[0]


def _files_of(*lists: TrustList) -> list[Path]:
    return key_paths(*(key.file for listed in lists for key in listed.keys))
