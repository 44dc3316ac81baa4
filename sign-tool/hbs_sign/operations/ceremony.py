"""The key ceremony: all of a new product's keys, their reserves, its factory list and a record."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import __version__
from ..errors import OutputError, SignToolError, UsageError
from ..image.layout import usable_type
from ..keys import shares as sharing
from ..keys.keyfile import read_key
from ..ledger import host
from ..ledger.policy import read_policy
from ..schemes import DEFAULT_TYPE, KeyType, Progress
from ..support.arguments import StrPath
from ..support.files import write_atomically
from ..support.ranges import Leaves
from ..support.wording import command, option, printable
from ..trust.encoding import product_fault
from .keys import export_public_key, generate_key
from .policy import set_policy
from .reporting import key_status
from .transfers import import_key, split_key
from .trust_lists import show_trust

OFFLINE_TYPE = "slh-dsa-sha2-128s"
_RIGHTS = {"product": ["images"], "owner": ["trust", "bootloader"], "recovery": ["images"]}
_MOST_SAFES = 8
#: By default a reserve has this part of a key's leaves.
_RESERVE_PART = 16


@dataclass(frozen=True, kw_only=True)
class Ceremony:
    """What a ceremony is to make. Making this checks all of it."""

    product: str
    key_type: str = DEFAULT_TYPE.name
    owner_type: str = OFFLINE_TYPE
    recovery_type: str = OFFLINE_TYPE
    #: Each safe gets a reserve of every stateful key, and a copy of every stateless one.
    safes: int = 2
    reserve_leaves: int | None = None
    #: K of N people open the safes' files. None if a passphrase does.
    shares: tuple[int, int] | None = (2, 3)
    policy: StrPath | None = None
    participants: Sequence[str] = ()

    def __post_init__(self) -> None:
        if fault := product_fault(self.product):
            raise UsageError(f"the product {fault}")
        if not 1 <= self.safes <= _MOST_SAFES:
            raise UsageError(f"{option('--safes')} takes 1 to {_MOST_SAFES}")
        if self.shares:
            sharing.check_counts(*self.shares)
        if self.policy is not None:
            read_policy(self.policy)
        for name, key_type in self.types.items():
            if key_type.draft:
                keygen = command("keygen --draft", "generate_key")
                raise UsageError(
                    f"a ceremony makes no key of a draft standard, as {key_type} is; "
                    f"make one with {keygen}, and add it to the factory list"
                )
            capacity = key_type.capacity
            if capacity and not 0 < self.safes * self.leaves_for(key_type) < capacity:
                raise UsageError(
                    f"{self.safes} reserves of {self.leaves_for(key_type)} leaves do not suit the "
                    f"{name} key, which has {capacity}"
                )

    @property
    def types(self) -> dict[str, KeyType]:
        names = (self.key_type, self.owner_type, self.recovery_type)
        return dict(zip(_RIGHTS, map(usable_type, names), strict=True))

    def leaves_for(self, key_type: KeyType) -> int:
        if self.reserve_leaves is not None:
            return self.reserve_leaves
        return (key_type.capacity or 0) // _RESERVE_PART

    def describe(self) -> list[str]:
        lock = "{} of {} shares".format(*self.shares) if self.shares else "their own passphrase"
        lines = [f"Product: {printable(self.product)}"]
        for name, key_type in self.types.items():
            each = f"a reserve of {self.leaves_for(key_type)} leaves" * key_type.stateful
            lines.append(f"The {name} key: {key_type}, with {each or 'a copy'} in each safe")
        return [*lines, f"Safes: {self.safes}, whose files open with {lock}"]


@dataclass(frozen=True)
class Reserve:
    file: Path
    #: The first and the last leaf of each range.
    leaves: list[list[int]]


@dataclass(frozen=True)
class CeremonyKey:
    name: str
    file: Path
    key_type: str
    key_hash: str
    log_head: str | None
    reserves: list[Reserve]


@dataclass(frozen=True)
class CeremonyReport:
    """What a ceremony made, and what its participants have left to do."""

    keys: list[CeremonyKey]
    shares: list[Path]
    trust_list: Path
    record: Path
    steps: list[str] = field(default_factory=list)


def hold_ceremony(
    folder: StrPath,
    plan: Ceremony,
    passphrase: bytes,
    *,
    safe_passphrase: bytes | None = None,
    progress: Progress | None = None,
    announce: Callable[[str], None] = lambda _: None,
) -> CeremonyReport:
    """Carry out `plan` in a new folder. `passphrase` is for the product key, which signs daily."""
    folder = Path(folder)
    check_ceremony_folder(folder)
    if not passphrase or safe_passphrase == b"":
        raise UsageError("the passphrase is empty")
    if (plan.shares is None) == (safe_passphrase is None):
        raise UsageError("the safes need either shares or a passphrase of their own")
    safes = [folder / f"safe-{number}" for number in range(1, plan.safes + 1)]
    advice = f"no key has signed yet, so delete {folder} and begin again"
    try:
        for each in (folder / "signer", folder / "public", *safes):
            each.mkdir(mode=0o755 if each.name == "public" else 0o700, parents=True)
        shares = []
        if plan.shares:
            (folder / "shares").mkdir(mode=0o700)
            shares = [folder / f"shares/share-{n}.txt" for n in range(1, plan.shares[1] + 1)]
            safe_passphrase = sharing.write_shares(shares, plan.shares[0])
        assert safe_passphrase
        maker, keys = _Maker(folder, plan, safes, safe_passphrase, progress), []
        for name, key_type in plan.types.items():
            announce(f"Making the {name} key ({key_type})")
            lock = passphrase if name == "product" else safe_passphrase
            keys.append(maker.make(name, key_type, lock))
        trust, record = folder / "public/trust.toml", folder / "public/record.txt"
        write_atomically(trust, _factory_list(plan.product).encode())
        show_trust(trust)
        report = CeremonyReport(keys, shares, trust, record, _steps(folder, plan))
        write_atomically(record, _record(folder, plan, report).encode())
    except OSError as error:
        raise OutputError(f"{error}; {advice}") from None
    except SignToolError as error:
        error.args = (f"{error}; {advice}",)
        raise
    return report


def check_ceremony_folder(folder: Path) -> None:
    if os.path.lexists(folder) and not (folder.is_dir() and not os.listdir(folder)):
        raise OutputError(f"{folder} already exists, and a ceremony needs an empty folder")


@dataclass(frozen=True)
class _Maker:
    folder: Path
    plan: Ceremony
    safes: list[Path]
    safe_passphrase: bytes = field(repr=False)
    progress: Progress | None

    def make(self, name: str, key_type: KeyType, lock: bytes) -> CeremonyKey:
        """A key with a ledger that counts stays with the signer. Any other goes into the safes."""
        stays = key_type.stateful or name == "product"
        key = (self.folder / "signer" if stays else self.safes[0]) / f"{name}.key"
        state = key.with_name(f"{key.name}.state")  # whatever HBS_STATE says
        generate_key(
            key, key_type.name, passphrase=lock, release=True, state=state, progress=self.progress
        )
        export_public_key(key, output=self.folder / f"public/{name}.pem")
        if name == "product" and self.plan.policy is not None:
            set_policy(key, self.plan.policy, passphrase=lock, state=state)
        reserves = []
        for safe in self.safes:
            if key_type.stateful:
                reserves.append(self._reserve(key, lock, state, safe / f"{name}.export"))
            elif safe != key.parent:
                stored = read_key(key)
                copy = stored.with_secret(stored.unlock(lock), self.safe_passphrase)
                write_atomically(safe / key.name, copy.encode(), mode=0o600, overwrite=False)
        status = key_status(key, state=state)
        return CeremonyKey(name, key, status.type, status.key_hash, status.log_head, reserves)

    def _reserve(self, key: Path, lock: bytes, state: Path, export: Path) -> Reserve:
        count, opens = self.plan.leaves_for(read_key(key).public.type), self.safe_passphrase
        split_key(key, export, count, passphrase=lock, export_passphrase=opens, state=state)
        # This reads it back, and shows that it shares no leaf with the ledger.
        held = import_key(key, export, dry_run=True, export_passphrase=opens, state=state)
        return Reserve(export, held.leaves)


def _factory_list(product: str) -> str:
    text = f"product = {json.dumps(product, ensure_ascii=False)}\nserial = 1\n"
    for name, rights in _RIGHTS.items():
        text += f'\n[[key]]\nfile = "{name}.pem"\nmay = {json.dumps(rights)}\n'
    return text


def _steps(folder: Path, plan: Ceremony) -> list[str]:
    keep = f"Give each file in {folder / 'shares'} to one person, and erase it here."
    return [
        f"Print {folder / 'public/record.txt'}, and have everyone sign it.",
        f"Move each safe-N in {folder} to a writable medium in a place of its own. Keep no copy.",
        keep if plan.shares else "Keep the safes' passphrase apart from the safes.",
        f"Commit {folder / 'public'}, and name its trust.toml as SB_CONFIG_BOOT_HBS_TRUST_FILE.",
        f"Sign with {folder / 'signer/product.key'}, as this user and on this machine.",
    ]


def _record(folder: Path, plan: Ceremony, report: CeremonyReport) -> str:
    """It holds no secret."""
    lines = ["KEY CEREMONY", "", *plan.describe()]
    lines += [f"Held at {host.timestamp()} by {host.identity()}, with sign-tool {__version__}"]
    for key in report.keys:
        lines += ["", f"The {key.name} key may sign: {', '.join(_RIGHTS[key.name])}"]
        lines += [f"  Key hash: {key.key_hash}", f"  Log head: {key.log_head}"]
        for reserve in key.reserves:
            name, leaves = reserve.file.relative_to(folder), Leaves.from_json(reserve.leaves)
            lines.append(f"  Reserve:  {name.as_posix()}, leaves {leaves}")
    lines += ["", "SHA-256 of the public files:"]
    for path in sorted((folder / "public").iterdir()):
        lines.append(f"  {hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}")
    blank = "_" * 28
    lines += [f"\nSafe {n} is kept at: {blank}" for n in range(1, plan.safes + 1)]
    lines += [f"\nShare {n} is held by: {blank}" for n in range(1, len(report.shares) + 1)]
    lines += ["", "We saw these keys made, and that no other copy of them was taken."]
    for person in plan.participants or [blank] * 2:
        lines.append(f"\n{printable(person):<28}  Signature: {blank}  Date: __________")
    return "\n".join([*lines, ""])
