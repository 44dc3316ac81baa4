"""Writing trust lists as their owner does."""

import json
from pathlib import Path

from tests.support.tool import ok

SMALL = "lms-sha256-h5-w4"


def keygen(*names, key_type=SMALL):
    """NAME.key and NAME.pem for each name."""
    for name in names:
        ok("keygen", "-t", key_type, "-k", f"{name}.key")
        ok("getpub", "-k", f"{name}.key", "-e", "pem", "-o", f"{name}.pem")


def write_list(serial, keys, *, product="sensor", reserve=(), name=None):
    """`keys` gives each key's rights as one string, or that and its revoked leaves as a pair."""
    lines = [f"product = {json.dumps(product)}", f"serial = {serial}", f"reserve = {[*reserve]}"]
    for key, entry in keys.items():
        may, revoked = (entry, []) if isinstance(entry, str) else entry
        lines += ["[[key]]", f'file = "{key}.pem"', f"may = {may.split()}"]
        lines.append(f"revoked_leaves = {revoked}")
    path = Path(f"{name or serial}.toml")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def signed_list(serial, keys, by="owner", **more):
    source = write_list(serial, keys, **more)
    ok("trust", "sign", "-k", f"{by}.key", source, source.with_suffix(".bin"))
    return source.with_suffix(".bin")
