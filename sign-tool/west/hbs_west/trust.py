"""Whether a bootloader would accept the keys that are about to sign."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from intelhex import IntelHex, IntelHexError

from . import BAD_INPUT, BAD_KEY, Refusal
from .builds import Build, Image, is_build
from .keys import Key, c_arrays, read_key
from .lists import FACTORY_LIST, Claim

OVERRIDE = "--allow-untrusted-key"
# With these the classical key is in the device, and not in the bootloader's code.
KEY_IN_HARDWARE = (
    "CONFIG_BOOT_HW_KEY",
    "CONFIG_BOOT_BUILTIN_KEY",
    "CONFIG_BOOT_SIGNATURE_USING_KMU",
)


@dataclass(frozen=True)
class Bootloader:
    name: str
    #: Bytes in which each trusted hash-based key can be found.
    hash_based: bytes
    #: The same for the classical keys; None if the build does not show them.
    classical: bytes | None
    #: Whether an image needs a classical signature; None if that cannot be told.
    needs_classical: bool | None
    #: The factory's trust list, which takes the place of `hash_based`.
    trust_list: Path | None = None
    #: Whether it is known to ignore the lists that an image carries.
    has_fixed_keys: bool = False

    @classmethod
    def read(cls, path: Path) -> Bootloader:
        """From a build folder, or from the bootloader's bin, hex or ELF file."""
        if is_build(path):
            if image := Build.around(path).bootloader:
                return cls.of(image)
            raise Refusal(f"{path} is not a build of MCUboot", BAD_INPUT)
        try:
            if path.suffix.lower() == ".hex":
                contents = IntelHex(str(path))
                code = b"".join(contents.gets(a, b - a) for a, b in contents.segments())
            else:
                code = path.read_bytes()
        except (OSError, IntelHexError, UnicodeError) as error:
            raise Refusal(f"cannot read the bootloader {path}: {error}", BAD_INPUT) from None
        return cls(str(path), code, code, None)

    @classmethod
    def of(cls, image: Image) -> Bootloader:
        """From the generated sources, as a key's file may have changed since, or be elsewhere."""
        needs_classical = not image.has("CONFIG_BOOT_SIGNATURE_TYPE_NONE")
        classical = _classical_keys(image) if needs_classical else b""
        name, table = str(image.folder), image.folder / "hbs/hbs_keys.c"
        if image.has("CONFIG_BOOT_HBS_TRUST"):
            return cls(name, b"", classical, needs_classical, image.output / FACTORY_LIST)
        hash_based = _arrays_in(table) if image.has("CONFIG_BOOT_HBS") else b""
        return cls(name, hash_based, classical, needs_classical, has_fixed_keys=True)

    def check(self, keys: Sequence[Key], claim: Claim) -> list[str]:
        """Refuse a key that this bootloader does not trust. Returns warnings."""
        warnings = []
        if claim.lists and self.has_fixed_keys:
            warnings.append(f"{self.name} has no trust list, and ignores those that images carry")
        for key in keys:
            trusted = self.classical if key.is_classical else self.hash_based
            kind = "classical" if key.is_classical else "hash-based"
            # A bootloader's file shows at most the factory's keys, and a list may bring others.
            may_be_brought = claim.lists and not key.is_classical and not self.has_fixed_keys
            if self.trust_list and not key.is_classical:
                if fault := claim.fault(self.trust_list, key):
                    self._refuse(f"would not boot this image on a new device: {fault}")
            elif trusted is None or (may_be_brought and key.public not in trusted):
                warnings.append(f"{self.name} does not show whether it trusts {key.name}")
            elif key.public not in trusted:
                reason = "" if trusted else f", or any other {kind} key"
                self._refuse(f"does not trust {key.name}{reason}")
        # A first stage checks only the hash-based signature.
        needs_classical = self.needs_classical and claim.right != "bootloader"
        if needs_classical and not any(key.is_classical for key in keys):
            self._refuse("needs a classical signature too, and no -k names such a key")
        return warnings

    def _refuse(self, fault: str) -> None:
        raise Refusal(f"the bootloader {self.name} {fault}; {OVERRIDE} signs anyway", BAD_KEY)


def _arrays_in(source: Path) -> bytes:
    if not source.is_file():
        raise Refusal(f"{source} is missing; build again, or add {OVERRIDE}", BAD_INPUT)
    return b"".join(c_arrays(source.read_text(encoding="utf-8")).values())


def _classical_keys(image: Image) -> bytes | None:
    if any(map(image.has, KEY_IN_HARDWARE)):
        return None
    found = b""
    files = image.config.get("CONFIG_BOOT_SIGNATURE_KEY_FILE", "").split(",")
    for number, file in enumerate(files):
        source = image.output / (f"autogen-pubkey-{number}.c" if number else "autogen-pubkey.c")
        if source.is_file():
            found += _arrays_in(source)
        elif Path(file).is_absolute() and Path(file).is_file():
            # The bootloader was configured but not built, as with `west build --domain`.
            found += read_key(file).public
        else:
            return None
    return found
