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
    from .keys.protocol import Approval
    from .keys.release import Release
    from .keys.result import SignResult
    from .ledger.auditing import Finding, LoggedSignature, LogSummary
    from .ledger.log import LogLine
    from .ledger.policy import Policy
    from .ledger.status import KeyStatus
    from .ledger.transfer import Transfer
    from .operations.audit import AuditFailedError, AuditReport, KeySummary, audit_releases
    from .operations.ceremony import Ceremony, CeremonyKey, CeremonyReport, Reserve, hold_ceremony
    from .operations.custody import Mirrored, Relocked, change_passphrase, mirror_log
    from .operations.image_job import ImageReport
    from .operations.inspecting import (
        Extracted,
        ImageFacts,
        Listing,
        dump_image,
        extract_signature,
        inspect_image,
    )
    from .operations.keys import (
        KeyInfo,
        KeyTable,
        NewKey,
        export_key_hash,
        export_private_key,
        export_public_key,
        generate_key,
        key_info,
        write_key_table,
    )
    from .operations.planning import Plan, PlannedType, plan_key
    from .operations.policy import PolicyReport, key_policy, set_policy
    from .operations.remote import approve, list_approvals
    from .operations.reporting import KeyLog, key_status, read_log, remaining_signatures
    from .operations.revoking import Revocation, find_leaves
    from .operations.signing import (
        attach_signature,
        image_digest,
        open_signer,
        sign,
        sign_file,
        sign_image,
    )
    from .operations.transfers import (
        cancel_import,
        delegate_channel,
        import_key,
        merge_export,
        move_key,
        recover_key,
        retire_key,
        split_key,
    )
    from .operations.trust_lists import (
        ListedKeyFacts,
        ListFacts,
        ListReport,
        TrustConfig,
        TrustFacts,
        show_trust,
        sign_trust_list,
        write_factory_list,
        write_trust_config,
    )
    from .operations.verifying import Verdict, VerifiedFile, verify, verify_file, verify_image
    from .operations.verifying_trust import TrustVerdict, verify_trusted
    from .planning.candidates import Point
    from .schemes import Tuning
    from .signers.signer import Signer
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
    "keys.protocol": ("Approval",),
    "keys.result": ("SignResult",),
    "ledger.log": ("LogLine",),
    "ledger.status": ("KeyStatus",),
    "ledger.transfer": ("Transfer",),
    "operations.audit": ("AuditFailedError", "AuditReport", "KeySummary", "audit_releases"),
    "ledger.auditing": ("Finding", "LoggedSignature", "LogSummary"),
    "operations.image_job": ("ImageReport",),
    "operations.inspecting": (
        "Extracted",
        "ImageFacts",
        "Listing",
        "dump_image",
        "extract_signature",
        "inspect_image",
    ),
    "operations.keys": (
        "KeyInfo",
        "KeyTable",
        "NewKey",
        "export_key_hash",
        "export_private_key",
        "export_public_key",
        "generate_key",
        "key_info",
        "write_key_table",
    ),
    "operations.planning": ("Plan", "PlannedType", "plan_key"),
    "operations.remote": ("approve", "list_approvals"),
    "operations.reporting": ("KeyLog", "key_status", "read_log", "remaining_signatures"),
    "operations.signing": (
        "attach_signature",
        "image_digest",
        "open_signer",
        "sign",
        "sign_file",
        "sign_image",
    ),
    "operations.transfers": (
        "cancel_import",
        "delegate_channel",
        "import_key",
        "merge_export",
        "move_key",
        "recover_key",
        "retire_key",
        "split_key",
    ),
    "operations.verifying": ("Verdict", "VerifiedFile", "verify", "verify_file", "verify_image"),
    "operations.revoking": ("Revocation", "find_leaves"),
    "operations.trust_lists": (
        "ListedKeyFacts",
        "ListFacts",
        "ListReport",
        "TrustConfig",
        "TrustFacts",
        "show_trust",
        "sign_trust_list",
        "write_factory_list",
        "write_trust_config",
    ),
    "operations.verifying_trust": ("TrustVerdict", "verify_trusted"),
    "planning.candidates": ("Point",),
    "operations.policy": ("PolicyReport", "key_policy", "set_policy"),
    "ledger.policy": ("Policy",),
    "keys.release": ("Release",),
    "operations.custody": ("Mirrored", "Relocked", "change_passphrase", "mirror_log"),
    "operations.ceremony": (
        "Ceremony",
        "CeremonyKey",
        "CeremonyReport",
        "Reserve",
        "hold_ceremony",
    ),
    "schemes": ("Tuning",),
    "signers.signer": ("Signer",),
}

__version__ = "0.1.0"
__all__ = [
    "Approval",
    "AuditFailedError",
    "AuditReport",
    "Ceremony",
    "CeremonyKey",
    "CeremonyReport",
    "Extracted",
    "Finding",
    "ImageFacts",
    "ImageOptions",
    "ImageReport",
    "KeyInfo",
    "KeyLog",
    "KeyStatus",
    "KeySummary",
    "KeyTable",
    "ListFacts",
    "ListReport",
    "ListedKeyFacts",
    "Listing",
    "LogLine",
    "LogSummary",
    "LoggedSignature",
    "Mirrored",
    "NewKey",
    "Plan",
    "PlannedType",
    "Point",
    "Policy",
    "PolicyReport",
    "Release",
    "Relocked",
    "Reserve",
    "Revocation",
    "SignResult",
    "SignToolError",
    "Signer",
    "Transfer",
    "TrustConfig",
    "TrustFacts",
    "TrustVerdict",
    "Tuning",
    "Verdict",
    "VerificationError",
    "VerifiedFile",
    "VerifiedImage",
    "approve",
    "attach_signature",
    "audit_releases",
    "cancel_import",
    "change_passphrase",
    "delegate_channel",
    "dump_image",
    "export_key_hash",
    "export_private_key",
    "export_public_key",
    "extract_signature",
    "find_leaves",
    "generate_key",
    "hold_ceremony",
    "image_digest",
    "import_key",
    "inspect_image",
    "key_info",
    "key_policy",
    "key_status",
    "list_approvals",
    "merge_export",
    "mirror_log",
    "move_key",
    "open_signer",
    "plan_key",
    "read_log",
    "recover_key",
    "remaining_signatures",
    "retire_key",
    "set_policy",
    "show_trust",
    "sign",
    "sign_file",
    "sign_image",
    "sign_trust_list",
    "split_key",
    "verify",
    "verify_file",
    "verify_image",
    "verify_trusted",
    "write_factory_list",
    "write_key_table",
    "write_trust_config",
]
