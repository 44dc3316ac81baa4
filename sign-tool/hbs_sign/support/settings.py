"""The environment's say in how this machine computes. No setting changes a result."""

from __future__ import annotations

import os

from ..errors import UsageError

_MAX_THREADS = 1024


def thread_count() -> int:
    """One thread for each core that this process may use, unless HBS_THREADS says otherwise."""
    if setting := os.environ.get("HBS_THREADS"):
        if not (setting.isdecimal() and 1 <= int(setting) <= _MAX_THREADS):
            raise UsageError(f"HBS_THREADS must be from 1 to {_MAX_THREADS}, not {setting!r}")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def choose_kernel(names: list[str]) -> str:
    """The last of the kernels that this CPU can run, unless HBS_KERNEL names another."""
    name = os.environ.get("HBS_KERNEL") or names[-1]
    if name not in names:
        raise UsageError(f"HBS_KERNEL is {name!r}, but this CPU runs only {', '.join(names)}")
    return name


def opencl_device() -> str | None:
    """Part of the name of the OpenCL device to tune on, if HBS_GPU gives one."""
    return os.environ.get("HBS_GPU") or None
