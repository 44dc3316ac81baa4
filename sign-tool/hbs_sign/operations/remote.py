"""The operations on a key that a signing server holds, other than signing."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import UsageError
from ..keys.protocol import KINDS, Approval
from ..ledger.status import KeyStatus
from ..ledger.stores.store import refuse_state
from ..support.address import KeyAddress, is_remote
from ..support.arguments import StrPath
from ..support.wording import option, printable

if TYPE_CHECKING:
    from ..keys.remote import ServerKey


def approve(key: StrPath, digest: bytes | str, *, kind: str | None = None) -> Approval:
    """Approve one digest. `kind` is needed only if no request for the digest is waiting."""
    text = digest.hex() if isinstance(digest, bytes) else digest.lower()
    if not re.fullmatch(r"[0-9a-f]{64}", text):
        raise UsageError("the digest to approve has 64 hexadecimal digits")
    if kind not in (None, *KINDS):
        raise UsageError(f"{option('--kind')} is one of {', '.join(KINDS)}")
    return server_of(key).ask(Approval, f"/approvals/{text}", {"kind": kind}, b"")


def list_approvals(key: StrPath) -> list[Approval]:
    """The digests that have been requested or approved and have not expired, oldest first."""
    return server_of(key).ask(list[Approval], "/approvals")


def remote_status(key: StrPath, state: StrPath | None) -> KeyStatus:
    found = server_of(key, state).ask(KeyStatus, "/status")
    return replace(found, warnings=list(map(printable, found.warnings)))


def server_of(key: StrPath, state: StrPath | None = None) -> ServerKey:
    place = KeyAddress(os.fspath(key))
    if not is_remote(key):
        raise UsageError(f"{place} is not a key on a signing server, https://HOST/keys/NAME")
    refuse_state(place, state)

    from ..keys.remote import ServerKey  # an optional extra

    return ServerKey(place)
