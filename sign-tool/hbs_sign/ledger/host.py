"""Facts about this user and machine. Each has an answer even in a bare container."""

from __future__ import annotations

import contextlib
import getpass
import hashlib
import os
import platform
import sys
import time
from pathlib import Path

from ..errors import StateError

APPLICATION = "mcuboot-hbs"


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def host_name() -> str:
    return platform.node()


def user_name() -> str:
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):
        return "unknown" if sys.platform == "win32" else f"uid {os.getuid()}"


def identity() -> str:
    return f"{user_name()}@{host_name()}"


def machine_id() -> str:
    """A hash of the installation's identity. The host name is no part of it: it changes."""
    return hashlib.sha256(APPLICATION.encode() + _installation_id()).hexdigest()[:32]


def _installation_id() -> bytes:
    if sys.platform == "win32":
        import winreg

        name = r"SOFTWARE\Microsoft\Cryptography"
        access = winreg.KEY_READ | winreg.KEY_WOW64_64KEY
        with (
            contextlib.suppress(OSError),
            winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, name, 0, access) as key,
        ):
            return str(winreg.QueryValueEx(key, "MachineGuid")[0]).encode()
    if sys.platform == "darwin":
        import ctypes

        uuid = ctypes.create_string_buffer(16)
        wait_for_ever = (ctypes.c_long * 2)()
        if ctypes.CDLL(None).gethostuuid(uuid, wait_for_ever) == 0:
            return uuid.raw
    for path in ("/etc/machine-id", "/var/lib/dbus/machine-id"):
        with contextlib.suppress(OSError):
            return Path(path).read_bytes().strip()
    return b""


def state_folder() -> Path:
    """This user's folder for witnesses and locks. It may not exist yet."""
    chosen = os.environ.get("XDG_STATE_HOME", "")
    if os.path.isabs(chosen):
        return Path(chosen, APPLICATION)

    import platformdirs

    folder = Path(platformdirs.user_state_dir(APPLICATION, appauthor=False))
    if folder.is_absolute():
        nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
        if nearest == folder or os.access(nearest, os.W_OK):
            return folder
    return _folder_without_home()


def _folder_without_home() -> Path:
    """A temporary folder. Losing a witness stops signing, so this errs on the safe side."""
    import tempfile

    if sys.platform == "win32":
        return Path(tempfile.gettempdir(), APPLICATION)
    folder = Path(tempfile.gettempdir(), f"{APPLICATION}-{os.getuid()}")
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.lstat().st_uid == os.getuid():
            return folder
    raise StateError("there is no private folder for the witness; set XDG_STATE_HOME to one")
