"""Notices, by which a recovery tells other users' witnesses that it has superseded them.

A witness knows only what its own user did. So a recovery leaves a notice beside the key, which
everyone who uses that folder finds, and beside each earlier witness that it can reach, where a
restore of the key's folder does not remove it. A notice can only ever stop a ledger from signing.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...errors import OutputError, StateError
from ...support.document import Format, validated
from ...support.files import beside, discard, sync_directory, write_atomically
from ...support.inputs import read_limited
from ..advice import recovery_help
from ..records import State

_FORMAT = Format("notice", 1, StateError, lambda: f"see {recovery_help()}")


@dataclass(frozen=True)
class Notice:
    """Every copy of the ledger whose epoch is below that of `state` is out of date."""

    #: The state with which the ledger went on. It has no free leaf if another ledger replaced it.
    state: State
    location: str
    #: Who recovered, as user@host.
    by: str


def notice_path(neighbour: Path, ledger: str) -> Path:
    """Where a notice about a ledger lies, beside a key file or a witness."""
    return beside(neighbour, f".{hashlib.sha256(ledger.encode()).hexdigest()[:12]}.superseded")


def read_notices(neighbours: Iterable[Path], ledger: str, *, strict: bool = True) -> list[Notice]:
    """The notices about a ledger, oldest first. Unless `strict`, a damaged one is passed over."""
    found = []
    for path in (notice_path(neighbour, ledger) for neighbour in neighbours):
        if os.path.isfile(path):
            with contextlib.suppress(*([] if strict else [StateError])), _FORMAT.reading(path):
                fields = _FORMAT.decode(read_limited(path, error=StateError), path)
                found.append(validated(fields, Notice))
    return sorted(found, key=lambda notice: notice.state.epoch)


def post_notice(neighbour: Path, notice: Notice) -> bool:
    """Leave a notice durably, and say whether that was possible."""
    path = notice_path(neighbour, notice.state.ledger)
    content = _FORMAT.encode({**vars(notice), "state": notice.state.to_json()})
    # The folder may be another user's, so a link that waits under the final name is not followed.
    fresh = path.with_name(f".{os.urandom(12).hex()}.tmp")
    try:
        write_atomically(fresh, content, mode=0o644, overwrite=False)
        os.replace(fresh, path)
        sync_directory(path.parent)
    except (OSError, OutputError):
        discard(fresh)
        return False
    return True
