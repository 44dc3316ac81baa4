"""Reading server.toml. See docs/reference/server.md."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ..errors import InputError
from ..keys.protocol import KINDS, Kind
from ..schemes.tuning import MAX_BITS
from ..support.inputs import MIB, as_text, read_limited

Text = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=86400)]
Claim = str | bool | int
# Only signatures with a public key: a shared secret would have to come from the key set too.
Algorithm = Literal[
    "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"
]

_NAME = re.compile(r"[\w-][\w.-]*", re.ASCII)
_LISTEN = re.compile(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})", re.ASCII)


class _Table(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A misspelt field is an error, since ignoring it could drop a restriction."""


class Tls(_Table, frozen=True):
    certificate: Text
    key: Text
    client_ca: Text | None = None


class OidcRule(_Table, frozen=True):
    issuer: Text
    audience: Text
    claims: dict[str, Claim | list[Claim]]
    algorithms: Annotated[tuple[Algorithm, ...], Meta(min_length=1)] = ("RS256", "ES256")
    ca_file: Text | None = None


class Limits(_Table, frozen=True):
    max_size: Count = 16 * MIB
    tune_bits: Annotated[int, Meta(ge=0, le=MAX_BITS)] = 28
    tune_seconds: Seconds = 60
    requests_per_minute: Count = 3000
    requests_at_once: Count = 64
    read_seconds: Seconds = 30
    connections: Count = 512
    log_lines: Count = 10_000


class Key(_Table, frozen=True):
    key: Text
    scheme: Text | None = None
    state: Text | None = None
    passphrase_file: Text | None = None
    policy: Text | None = None
    allow: tuple[str, ...] = ()
    allow_bootloader: tuple[str, ...] = ()
    allow_files: tuple[str, ...] = ()
    allow_trust: tuple[str, ...] = ()
    allow_read: tuple[str, ...] = ()
    approvers: tuple[str, ...] = ()
    approvals: Annotated[int, Meta(ge=0)] = 0
    approval_hours: Annotated[float, Meta(ge=0.01, le=24 * 366)] = 24
    signatures_per_day: Count | None = None

    def signers(self, kind: Kind) -> tuple[str, ...]:
        return {
            "image": self.allow,
            "bootloader": self.allow_bootloader,
            "file": self.allow_files,
            "trust": self.allow_trust,
        }[kind]

    @property
    def readers(self) -> tuple[str, ...]:
        """Any right to a key includes that of reading about it."""
        signers = (entry for kind in KINDS for entry in self.signers(kind))
        return (*signers, *self.approvers, *self.allow_read)


class Config(_Table, frozen=True):
    listen: str
    tls: Tls
    keys: Annotated[dict[str, Key], Meta(min_length=1)]
    oidc: dict[str, OidcRule] = msgspec.field(default_factory=dict)
    limits: Limits = Limits()

    @property
    def readers(self) -> set[str]:
        """Whoever has a right to any key."""
        return {entry for key in self.keys.values() for entry in key.readers}

    @property
    def address(self) -> tuple[str, int]:
        found = _LISTEN.fullmatch(self.listen)
        if not found or int(found[3]) > 0xFFFF:
            raise ValueError('listen must be "HOST:PORT"')
        return found[1] or found[2], int(found[3])


def read_config(path: Path) -> Config:
    """Paths in the result are still relative to the file's folder."""
    try:
        config = msgspec.toml.decode(as_text(read_limited(path)), type=Config)
        _ = config.address
        for name in (*config.keys, *config.oidc):
            if not _NAME.fullmatch(name):
                raise ValueError(f"the name {name!r} may have only letters, digits and . _ -")
        for name, rule in config.oidc.items():
            _check_rule(f"oidc.{name}", rule)
        for name, key in config.keys.items():
            _check_key(f"keys.{name}", key, config)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    return config


def _check_rule(where: str, rule: OidcRule) -> None:
    if not rule.issuer.startswith("https://"):
        raise ValueError(f"{where}: the issuer must be an https:// address")
    choices = [value if isinstance(value, list) else [value] for value in rule.claims.values()]
    if all("*" in values for values in choices):
        raise ValueError(
            f"{where}: without a claim that narrows it, such as the repository, this rule would "
            "admit everyone who has an account with the issuer"
        )
    if any("*" in str(value)[:-1] for values in choices for value in values):
        raise ValueError(f"{where}: a * may stand only at the end of a claim's value")


def _check_key(where: str, key: Key, config: Config) -> None:
    if key.key.lower().startswith(("http://", "https://")):
        raise ValueError(f"{where}: the key must be a file or pkcs11:..., not another server's")
    for entry in key.readers:
        way, _, name = entry.partition(":")
        if way not in ("cert", "oidc") or not name:
            raise ValueError(f"{where}: {entry!r} is neither cert:NAME nor oidc:RULE")
        if way == "cert" and not config.tls.client_ca:
            raise ValueError(f"{where}: {entry!r} needs a client_ca in tls")
        if way == "oidc" and name not in config.oidc:
            raise ValueError(f"{where}: there is no rule [oidc.{name}]")
    only_named = all(entry.startswith("cert:") for entry in key.approvers)
    if only_named and key.approvals > len(set(key.approvers)):
        raise ValueError(f"{where}: approvals = {key.approvals} needs as many approvers")
    if key.approvers and not key.approvals:
        raise ValueError(f"{where}: it has approvers, but approvals is 0, so none would be asked")
