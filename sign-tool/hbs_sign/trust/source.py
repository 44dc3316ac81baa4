"""Reading a trust list from the TOML that its owner writes."""

from __future__ import annotations

from pathlib import Path

import msgspec

from ..errors import InputError, KeyFileError, UsageError
from ..image.layout import usable_type
from ..keys.anykey import load_public
from ..schemes import KeyType, PublicKey
from ..support.address import is_remote
from ..support.inputs import SMALL_FILE_LIMIT, as_text, read_limited, too_large
from ..support.ranges import Leaves
from ..support.wording import command
from . import encoding
from .model import IMAGES, LAST_LEAF, LAST_SERIAL, LIST_LIMIT, RIGHTS, ListedKey, TrustList

#: More than fit in a list, however small they are.
_MOST_KEYS = 40


class _Key(msgspec.Struct, forbid_unknown_fields=True):
    file: str
    may: list[str]
    revoked_leaves: list[int | tuple[int, int]] = []
    scheme: str | None = None


class _Source(msgspec.Struct, forbid_unknown_fields=True):
    product: str
    serial: int
    key: list[_Key]
    reserve: list[str] = []


def read_source(path: Path) -> TrustList:
    return parse_source(read_limited(path), path)


def parse_source(data: bytes, path: Path) -> TrustList:
    """The list in the TOML file `path`, whose content is `data`."""
    source = _parsed(data, path)
    if fault := encoding.product_fault(source.product):
        raise InputError(f"{path}: the product {fault}")
    if not 0 <= source.serial <= LAST_SERIAL:
        raise InputError(f"{path}: the serial must be from 0 to {LAST_SERIAL - 1}")
    if not 0 < len(source.key) <= _MOST_KEYS:
        raise InputError(f"{path}: a list needs a [[key]], and has room for at most {_MOST_KEYS}")
    keys = [_listed_key(entry, path) for entry in source.key]
    first_use: dict[bytes, ListedKey] = {}
    for key in keys:
        if (first := first_use.setdefault(key.public.hash, key)) is not key:
            raise InputError(f"{path}: {first} and {key} are the same key; list it once")
    ranges = sum(len(key.revoked.ranges) for key in keys)
    bare = [ListedKey(key.public, key.rights, Leaves()) for key in keys]
    size = len(encoding.encode(source.product, 0, bare)) + ranges * encoding.RANGE_SIZE
    if size > LIST_LIMIT:
        raise InputError(
            f"{path}: its {len(keys)} keys and {ranges} revoked ranges take {size} bytes, and the "
            f"limit is {LIST_LIMIT}; join ranges, or replace the key that has the most"
        )
    return TrustList(
        name=str(path),
        product=source.product,
        serial=source.serial,
        keys=tuple(keys),
        body=encoding.encode(source.product, source.serial, keys),
        reserved=tuple(_usable(name, f"{path}: reserve") for name in dict.fromkeys(source.reserve)),
    )


def _parsed(data: bytes, path: Path) -> _Source:
    if len(data) > SMALL_FILE_LIMIT:
        raise InputError(too_large(path, SMALL_FILE_LIMIT))
    text = as_text(data)
    try:
        if "\ufffd" in text:
            raise ValueError("it is not Unicode text")
        return msgspec.toml.decode(text, type=_Source)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}") from None
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a trust list, nor valid TOML: {error}") from None


def _listed_key(entry: _Key, path: Path) -> ListedKey:
    if not entry.file.isprintable():
        raise InputError(f"{path}: {entry.file!r} is not the name of a file")
    file, where = path.parent / entry.file, f"{path}: {entry.file}"
    remote = is_remote(entry.file)
    try:
        public = load_public(entry.file if remote else file, entry.scheme)
    except KeyFileError as error:
        raise KeyFileError(f"{path}: {error}") from None
    if not public.type.complete:
        raise KeyFileError(
            f"{where} does not give the types of its lower levels; use the PEM that "
            f"{command('getpub -e pem', 'export_public_key')} writes, or name its type in `scheme`"
        )
    _usable(public.type.name, where)
    rights, revoked = _rights(entry.may, where), _revoked(entry, public, where)
    return ListedKey(public, rights, revoked, None if remote else file)


def _usable(name: str, where: str) -> KeyType:
    try:
        return usable_type(name)
    except UsageError as error:
        raise InputError(f"{where}: {error}") from None


def _rights(names: list[str], where: str) -> int:
    if not names:
        raise InputError(f"{where} may sign nothing; to revoke a key, leave it out of the list")
    if unknown := [name for name in names if name not in RIGHTS]:
        raise InputError(
            f"{where}: {unknown[0]!r} is not a right; `may` takes trust, bootloader, images, "
            f"and image:{IMAGES[0]} to image:{IMAGES[-1]}"
        )
    rights = 0
    for name in names:
        rights |= RIGHTS[name]
    return rights


def _revoked(entry: _Key, public: PublicKey, where: str) -> Leaves:
    pairs = [each if isinstance(each, tuple) else (each, each) for each in entry.revoked_leaves]
    capacity = public.type.capacity
    if pairs and capacity is None:
        raise InputError(f"{where} is stateless, so it has no leaves to revoke")
    highest = min((capacity or 0) - 1, LAST_LEAF)
    for first, last in pairs:
        if first > last:
            raise InputError(f"{where}: the range [{first}, {last}] ends before it starts")
        if first < 0 or last > highest:
            leaf = first if first < 0 else last
            raise InputError(f"{where}: leaf {leaf} cannot be revoked, only 0 to {highest}")
    return Leaves.of((first, last + 1) for first, last in pairs)
