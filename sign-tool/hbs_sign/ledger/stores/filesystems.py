"""Recognise file systems whose locks may not reach every writer."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

MOUNT_TABLE = Path("/proc/self/mounts")

_REMOTE = frozenset(
    {
        *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "ncpfs"),
        *("afs", "coda", "ceph", "glusterfs", "lustre", "gpfs", "beegfs", "pvfs2"),
        # Folders that a virtual machine shares with its host.
        *("9p", "drvfs", "virtiofs", "vboxsf", "vmhgfs", "prl_fs", "fakeowner"),
        # FUSE keeps locks on this machine unless the driver says otherwise.
        *("fuse", "macfuse", "osxfuse"),
    }
)
_LOCAL_FUSE = frozenset(
    {"fuse.fuse-overlayfs", "fuse.gocryptfs", "fuse.encfs", "fuse.exfat", "fuse.ntfs-3g"}
)
_WINDOWS_DRIVE_REMOTE = 4


def untrusted_file_system(path: Path) -> str | None:
    """The type of the file system under the resolved `path`, if it cannot hold a ledger."""
    if sys.platform == "win32":
        import ctypes

        remote = ctypes.windll.kernel32.GetDriveTypeW(path.anchor) == _WINDOWS_DRIVE_REMOTE
        return "a network drive" if remote else None
    mounts = _linux_mounts() if MOUNT_TABLE.exists() else _bsd_mounts()
    kinds = dict(mounts)  # of two mounts at one place, the later hides the earlier
    found = next((kinds[str(above)] for above in (path, *path.parents) if str(above) in kinds), "")
    return found if found.partition(".")[0] in _REMOTE and found not in _LOCAL_FUSE else None


def _linux_mounts() -> list[tuple[str, str]]:
    rows = (line.split(b" ") for line in MOUNT_TABLE.read_bytes().splitlines())
    return [(_unescape(row[1]), _unescape(row[2])) for row in rows if len(row) > 2]


def _unescape(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda match: bytes([int(match[1], 8)]), field))


def _bsd_mounts() -> list[tuple[str, str]]:
    import subprocess

    try:
        listing = subprocess.run(["/sbin/mount"], capture_output=True, check=False).stdout
    except OSError:
        return []
    return re.findall(r"^.+? on (/.*) \((\w+)[,)]", os.fsdecode(listing), re.MULTILINE)
