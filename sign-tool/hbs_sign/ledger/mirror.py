"""Keeping a copy of a key's log in a folder off the machine."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import OutputError, SignToolError, StateError
from ..support.document import Format
from ..support.files import discard, write_atomically
from ..support.locks import locked
from ..support.wording import command
from . import host
from .scanning import Scan
from .stores.mirror import record_path, write_record
from .stores.store import Store
from .transactions import read_head

_SETTING = Format("mirror", 1, StateError, lambda: f"run {command('mirror', 'mirror_log')} again")


def mirror_of(key_id: str) -> Path | None:
    """The folder that this user has chosen for a key."""
    path = _setting_path(key_id)
    if not os.path.isfile(path):
        return None
    with _SETTING.reading(path):
        return Path(_SETTING.decode(path.read_bytes(), path)["folder"])


def start_mirror(store: Store, folder: Path, *, create: bool) -> tuple[int, list[str]]:
    """Copy whatever the folder lacks, and remember it. Returns the count and the log's faults."""
    scan = Scan(store)
    try:
        (folder / store.key_id).mkdir(parents=create, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot create {folder}: {error.strerror}") from None
    count = sum(write_record(folder, store.key_id, record) for record in scan)
    setting = _setting_path(store.key_id)
    with locked(setting.with_name(f"{setting.name}.lock")):  # which makes its folder
        write_atomically(setting, _SETTING.encode({"folder": os.path.abspath(folder)}), mode=0o600)
    return count, scan.faults


def stop_mirror(key_id: str) -> None:
    discard(_setting_path(key_id))


def update_mirror(store: Store) -> list[str]:
    """Copy the newest records. A mirror that is out of reach is a warning, and catches up later."""
    try:
        folder, newest = mirror_of(store.key_id), 4
        while folder:
            scan = Scan(store, newest)
            records = list(scan)
            if not scan.skipped or (
                records and os.path.exists(record_path(folder, store.key_id, records[0]))
            ):
                for record in records:  # oldest first, so that an interruption leaves no gap
                    write_record(folder, store.key_id, record)
                break
            newest *= 4
    except (SignToolError, OSError) as error:
        return [f"the log's mirror is behind: {error}"]
    return []


def mirror_warnings(store: Store) -> list[str]:
    try:
        folder = mirror_of(store.key_id)
        head = folder and read_head(store)
        if folder and head and not os.path.exists(record_path(folder, store.key_id, head)):
            return [f"the mirror {folder} is behind; run {command('mirror', 'mirror_log')}"]
    except (SignToolError, OSError) as error:
        return [f"the log's mirror cannot be checked: {error}"]
    return []


def _setting_path(key_id: str) -> Path:
    return host.state_folder() / f"{key_id}.mirror"
