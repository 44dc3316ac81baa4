"""Hash-based signatures for MCUboot images.

The names in `__all__` and the exceptions in `hbs_sign.errors` are the public interface. Every other
module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import SignToolError, VerificationError

if TYPE_CHECKING:
    from .image.checking import VerifiedImage
    from .image.options import ImageOptions
    from .keys.result import SignResult
    from .ledger.log import LogLine
    from .ledger.status import KeyStatus
    from .ledger.transfer import Transfer
    from .operations.api import (
        attach_signature,
        export_public_key,
        generate_key,
        image_digest,
        sign_file,
        sign_image,
        verify_file,
        verify_image,
    )
    from .operations.audit import AuditFailedError, AuditReport, Finding, LogSummary, audit_releases
    from .operations.reporting import KeyLog, key_status, read_log, remaining_signatures
    from .operations.transfers import (
        delegate_channel,
        import_key,
        merge_export,
        move_key,
        recover_key,
        retire_key,
        split_key,
    )
    from .schemes import Tuning
else:

    def __getattr__(name):
        # The command line imports this package too, and must not pay for all of it.
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__


# Where each public name is defined. The imports above tell type checkers the same.
_MODULES = {
    "image.checking": ("VerifiedImage",),
    "image.options": ("ImageOptions",),
    "operations.api": (
        "attach_signature",
        "export_public_key",
        "generate_key",
        "image_digest",
        "sign_file",
        "sign_image",
        "verify_file",
        "verify_image",
    ),
    "ledger.log": ("LogLine",),
    "ledger.status": ("KeyStatus",),
    "ledger.transfer": ("Transfer",),
    "operations.audit": (
        "AuditFailedError",
        "AuditReport",
        "Finding",
        "LogSummary",
        "audit_releases",
    ),
    "operations.reporting": ("KeyLog", "key_status", "read_log", "remaining_signatures"),
    "operations.transfers": (
        "delegate_channel",
        "import_key",
        "merge_export",
        "move_key",
        "recover_key",
        "retire_key",
        "split_key",
    ),
    "schemes": ("Tuning",),
    "keys.result": ("SignResult",),
}

__version__ = "0.1.0"
__all__ = [
    "AuditFailedError",
    "AuditReport",
    "Finding",
    "ImageOptions",
    "KeyLog",
    "KeyStatus",
    "LogLine",
    "LogSummary",
    "SignResult",
    "SignToolError",
    "Transfer",
    "Tuning",
    "VerificationError",
    "VerifiedImage",
    "attach_signature",
    "audit_releases",
    "delegate_channel",
    "export_public_key",
    "generate_key",
    "image_digest",
    "import_key",
    "key_status",
    "merge_export",
    "move_key",
    "read_log",
    "recover_key",
    "remaining_signatures",
    "retire_key",
    "sign_file",
    "sign_image",
    "split_key",
    "verify_file",
    "verify_image",
]
