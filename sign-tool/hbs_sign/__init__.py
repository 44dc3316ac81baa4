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
    from .operations.api import (
        attach_signature,
        export_public_key,
        generate_key,
        image_digest,
        remaining_signatures,
        sign_file,
        sign_image,
        verify_file,
        verify_image,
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
        "remaining_signatures",
        "sign_file",
        "sign_image",
        "verify_file",
        "verify_image",
    ),
    "schemes": ("Tuning",),
    "keys.result": ("SignResult",),
}

__version__ = "0.1.0"
__all__ = [
    "ImageOptions",
    "SignResult",
    "SignToolError",
    "Tuning",
    "VerificationError",
    "VerifiedImage",
    "attach_signature",
    "export_public_key",
    "generate_key",
    "image_digest",
    "remaining_signatures",
    "sign_file",
    "sign_image",
    "verify_file",
    "verify_image",
]
