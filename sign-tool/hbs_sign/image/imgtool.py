"""All that sign-tool asks of imgtool. No other module imports it.

imgtool prints as it works, reads keys by itself and keeps its tables in globals. Each call that
meets any of that runs in a private copy of imgtool's module, so that threads share nothing, and a
program that uses imgtool too finds it unchanged.
"""

from __future__ import annotations

import base64
import copy
import hashlib
import importlib.util
import io
import os
import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import click
from cryptography.exceptions import InvalidSignature
from imgtool import dumpinfo, image, imgtool_version, keys, main
from imgtool.version import decode_version

from ..errors import UsageError, VerificationError
from ..support.wording import option
from .firmware import Firmware, is_hex
from .ihex import Segment, encode_hex
from .layout import PROTECTED_TLV_NAMES, TLV_NAMES

if TYPE_CHECKING:
    from ..keys.classical import ClassicalKey
    from .companions import Companions
    from .options import ImageOptions

VERSION: str = imgtool_version

# For each type: imgtool's class for the public key, and for the private one.
_KEY_CLASSES = {
    "rsa-2048": (keys.RSAPublic, keys.RSA),
    "rsa-3072": (keys.RSAPublic, keys.RSA),
    "ecdsa-p256": (keys.ECDSA256P1Public, keys.ECDSA256P1),
    "ecdsa-p384": (keys.ECDSA384P1Public, keys.ECDSA384P1),
    "ed25519": (keys.Ed25519Public, keys.Ed25519),
    "x25519": (keys.X25519Public, keys.X25519),
}


class _HexFile:
    """Stands in for the intelhex package, which keeps each byte in a dictionary."""

    def __init__(self, written: list[Segment]) -> None:
        self._segments = written

    def frombytes(self, bytes: bytes, offset: int) -> None:
        self.puts(offset, bytes)

    def puts(self, address: int, data: bytes) -> None:
        """imgtool gives the image, then the trailer's fields in order."""
        if self._segments and address <= self._segments[-1][0] + len(self._segments[-1][1]):
            start, before = self._segments.pop()
            address, data = start, bytes(before[: address - start]) + data
        if data:
            self._segments.append((address, data))

    def tofile(self, path: str, form: str) -> None:
        """The caller encodes the segments, as it writes them."""


class _Run:
    """One use of imgtool, which collects what it prints."""

    def __init__(self) -> None:
        self._printed = io.StringIO()
        #: What imgtool has saved as HEX.
        self.segments: list[Segment] = []

    @property
    def printed(self) -> str:
        return self._printed.getvalue()

    def module(self, original: ModuleType, **names: Any) -> Any:
        """A fresh copy of one of imgtool's modules, in which `names` replace its own."""
        spec = original.__spec__
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        vars(module).update(names, print=self._print)
        return module

    def image_module(self) -> Any:
        return self.module(image, IntelHex=lambda: _HexFile(self.segments))

    def command(self, name: str, /, **arguments: Any) -> None:
        """Run a command whose keys are given as imgtool's objects, and not as their paths."""
        copied = self.module(main, image=self.image_module(), load_key=lambda key: key)
        with _usage_errors():
            getattr(copied, name).callback(**arguments)

    def _print(self, *values: object, file: Any = None, **options: Any) -> None:
        print(*values, file=file or self._printed, **options)


@contextmanager
def _usage_errors() -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        raise UsageError(str(error.message).removesuffix(".")) from None


@contextmanager
def _scratch(parent: Path | None = None) -> Iterator[Path]:
    """A private folder for the clean inputs that imgtool reads and the outputs that it writes."""
    with tempfile.TemporaryDirectory(prefix=".sign-tool-", dir=parent) as folder:
        yield Path(folder)


def _stage(path: Path, data: bytes) -> str:
    path.write_bytes(data)
    return str(path)


def _wrap(key: ClassicalKey | None) -> Any:
    return key and _KEY_CLASSES[key.type][key.private](key.key)


# The command line shares imgtool's option objects, so that the two parse every value alike.


def command_option(command: str, name: str) -> click.Option:
    found: click.Option = next(each for each in getattr(main, command).params if each.name == name)
    return copy.copy(found)


def integer_type() -> Any:
    return main.BasedIntParamType()


def parse_version(text: str) -> tuple[int, ...]:
    """Raises ValueError."""
    return tuple(decode_version(text))


def dependency_pairs(parsed: dict[str, Any] | None) -> list[tuple[int, str]]:
    """What imgtool's option for dependencies has parsed, as ImageOptions holds it."""
    if parsed is None:
        return []
    versions = ("{}.{}.{}+{}".format(*parts) for parts in parsed[image.DEP_VERSIONS_KEY])
    return list(zip(map(int, parsed[image.DEP_IMAGES_KEY]), versions, strict=True))


def _dependencies(options: ImageOptions) -> dict[str, list[Any]]:
    return {
        image.DEP_IMAGES_KEY: [number for number, _ in options.dependencies],
        image.DEP_VERSIONS_KEY: [decode_version(version) for _, version in options.dependencies],
    }


# Classical keys.


def new_key(key_type: str, passphrase: bytes | None, folder: Path) -> bytes:
    """The content of a new key's file. Meanwhile the key is kept nowhere but in `folder`."""
    with _scratch(folder) as scratch:
        main.keygens[key_type](scratch / "key", passphrase)
        return (scratch / "key").read_bytes()


def public_key(key: ClassicalKey, encoding: str, name_suffix: str = "") -> bytes:
    wrapped = _wrap(key)
    if encoding == "raw":
        return bytes(wrapped.get_public_bytes())
    if encoding == "der":
        return base64.b64decode(b"".join(wrapped.get_public_pem().splitlines()[1:-1]))
    if encoding == "pem":
        return _emitted(wrapped.emit_public_pem)
    emit = wrapped.emit_rust_public if encoding == "lang-rust" else wrapped.emit_c_public
    return _emitted(emit, name_suffix=name_suffix)


def public_key_hash(key: ClassicalKey, encoding: str = "raw", name_suffix: str = "") -> bytes:
    if encoding == "raw":
        return hashlib.sha256(public_key(key, "raw")).digest()
    return _emitted(_wrap(key).emit_c_public_hash, name_suffix=name_suffix)


def private_key(key: ClassicalKey, minimal: bool, syntax: str | None) -> bytes:
    try:
        return _emitted(_wrap(key).emit_private, minimal=minimal, format=syntax)
    except (
        keys.RSAUsageError,
        keys.ECDSAUsageError,
        keys.Ed25519UsageError,
        keys.X25519UsageError,
    ) as error:
        raise UsageError(str(error)) from None


def _emitted(emit: Any, **arguments: Any) -> bytes:
    text = io.StringIO(newline=os.linesep)
    emit(file=text, **arguments)
    return text.getvalue().encode()


def is_signature(key: ClassicalKey, signature: bytes, hashed: bytes) -> bool:
    """Whether `signature` is the key's over the hashed part of an image."""
    wrapped = _wrap(key)
    try:
        if hasattr(wrapped, "verify"):
            wrapped.verify(signature, hashed)
        else:
            wrapped.verify_digest(signature, hashlib.sha256(hashed).digest())
    except (InvalidSignature, IndexError):
        return False
    return bool(len(signature) <= wrapped.sig_len())


# Images.


def verify(data: bytes, key: ClassicalKey | None, name: object) -> tuple[bool, str]:
    """imgtool's verdict on an image's hash and classical signature, and its words for it."""
    run = _Run()
    try:
        with _scratch() as folder:
            run.command("verify", key=_wrap(key), imgfile=_stage(folder / "image", data))
    except (struct.error, IndexError, ValueError, TypeError):
        raise VerificationError(f"{name} is truncated or is not an MCUboot image") from None
    except SystemExit:
        return False, run.printed
    return True, run.printed


def dump(data: bytes, path: Path, form: str) -> tuple[str, str]:
    """The listing of an image, and what imgtool remarks while making it."""
    run = _Run()
    names = run.module(image, INTEL_HEX_EXT=None)  # the copy is binary, whatever it is called
    types = dumpinfo.TLV_TYPES | TLV_NAMES | PROTECTED_TLV_NAMES
    copied = run.module(dumpinfo, TLV_TYPES=types, image=names)
    with _scratch() as folder, _scratch() as results:
        staged = folder / path.name.strip("<>")  # imgtool prints the name
        _stage(staged, data)
        copied.dump_imginfo(str(staged), results / "listing", form)
        return (results / "listing").read_text(), run.printed


def _shared_arguments(options: ImageOptions) -> dict[str, Any]:
    """What imgtool's command and its Image take under the names of our options."""
    names = "header_size pad_header confirm test align max_align max_sectors overwrite_only "
    names += "load_addr rom_fixed save_enctlv security_counter non_bootable vid cid endian"
    arguments = {name: getattr(options, name) for name in names.split()}
    # Every MCUboot, even one without a trust list, then refuses to start it as an application.
    arguments["non_bootable"] |= options.role == "bootloader"
    return arguments | {"pad": options.padded, "erased_val": str(options.erased_val)}


@dataclass(frozen=True)
class ClassicalOutput:
    content: Iterable[bytes]
    signature: bytes | None
    remarks: str


def sign(
    firmware: Firmware,
    options: ImageOptions,
    companions: Companions,
    output: Path,
    vector: str | None,
) -> ClassicalOutput:
    """imgtool's own `sign`, for an image that has no hash-based signature."""
    run, fixed = _Run(), companions.signature
    signs = companions.signing if fixed is None else None
    names = "version slot_size public_key_format pad_sig encrypt_keylen compression boot_record "
    names += "clear hmac_sha"
    with _scratch() as folder:
        written, signature = folder / f"out{output.suffix}", folder / "sig"
        has_signature = companions.signing is not None and not vector
        try:
            run.command(
                "sign",
                **_shared_arguments(options),
                **{name: getattr(options, name) for name in names.split()},
                user_sha=options.sha,
                is_pure=options.pure,
                hex_addr=options.address_of(firmware),
                dependencies=_dependencies(options),
                custom_tlv=[(hex(tag), f"0x{v.hex()}") for tag, v in options.custom_tlvs.items()],
                custom_tlv_file=[],
                key=_wrap(signs),
                encrypt=_wrap(companions.encryption),
                fix_sig=None if fixed is None else _stage(folder / "fix", base64.b64encode(fixed)),
                fix_sig_pubkey=_wrap(companions.signing),
                vector_to_sign=vector,
                infile=_stage(folder / "in", firmware.data),
                outfile=str(written),
                sig_out=signature if has_signature else None,
            )
        except (struct.error, ValueError, OverflowError) as error:
            raise UsageError(f"imgtool cannot use the value of an option: {error}") from None
        made = base64.b64decode(signature.read_bytes()) if has_signature else None
        if not is_hex(output):
            return ClassicalOutput([written.read_bytes()], made, run.printed)
    first, (last, data) = run.segments[0][0], run.segments[-1]
    if first < 0 or last + len(data) > 1 << 32:
        raise UsageError(f"an image at {first:#x} lies outside the 32-bit address space")
    return ClassicalOutput(encode_hex(run.segments), made, run.printed)


class _AddressZero(int):
    """imgtool takes a plain 0 for no address at all, and leaves out the ROM_FIXED flag."""

    def __bool__(self) -> bool:
        return True


class Builder:
    """Makes all of an image but its hash-based signature. It checks no fit."""

    def __init__(self, options: ImageOptions, signer_id: bytes, companions: Companions) -> None:
        self._options = options
        self._signer_id = signer_id
        self._companions = companions
        arguments = _shared_arguments(options)
        if options.rom_fixed == 0 and not options.load_addr:
            arguments["rom_fixed"] = _AddressZero()
        self._run = _Run()
        self._image = self._run.image_module().Image(decode_version(options.version), **arguments)

    def build(self, firmware: Firmware, clear: bool) -> bytearray:
        options, built = self._options, self._image
        built.payload = bytes([options.erased_val]) * options.added_header + firmware.data
        try:
            with _usage_errors():
                built.create(
                    public_key_format=options.public_key_format,
                    enckey=_wrap(self._companions.encryption),
                    dependencies=_dependencies(options),
                    sw_type=options.boot_record,
                    custom_tlvs=dict(options.custom_tlvs),
                    encrypt_keylen=options.encrypt_keylen,
                    clear=clear,
                    hmac_sha=options.hmac_sha,
                    **self._signer(),
                )
        except struct.error:  # ImageOptions has checked every other number
            custom = option("--custom-tlv", "custom_tlvs")
            raise UsageError(f"{custom}: the protected TLVs exceed 65,535 bytes") from None
        except ValueError as error:
            names = f"{option('--vid')}, {option('--cid')} or {option('--boot-record')}"
            raise UsageError(f"{names}: {error}") from None
        payload: bytearray = built.payload
        built.payload = b""
        return payload

    def _signer(self) -> dict[str, Any]:
        classical, fixed = self._companions.signing, self._companions.signature
        if classical is None:
            # The boot record names the signer, and imgtool takes no class of key but its own.
            stand_in = keys.Ed25519Public(None)
            stand_in.get_public_bytes = lambda: self._signer_id
            return {"key": None, "pub_key": stand_in}
        wrapped = _wrap(classical)
        if fixed is not None:
            return {"key": None, "pub_key": wrapped, "fixed_sig": {"value": fixed}}
        if not classical.private:  # only the digest is wanted
            return {"key": None, "pub_key": wrapped}
        wrapped.pad_sig = self._options.pad_sig
        return {"key": wrapped}

    def trailer_fields(self) -> bytes:
        """The trailer without its swap status, which is left erased. Call build() first."""
        trailer = copy.copy(self._image)
        trailer.max_sectors = 0
        # imgtool allows for 128-bit AES keys only. MCUboot saves two keys of the real size.
        if not trailer.save_enctlv:
            trailer.save_enctlv, trailer.enctlv_len = True, self._options.encrypt_keylen // 8
        trailer.pad_to(0)
        return bytes(trailer.payload)

    def trailer_size(self) -> int:
        options = self._options
        sectors = image.DEFAULT_MAX_SECTORS if options.max_sectors is None else options.max_sectors
        status: int = 0 if options.overwrite_only else 3 * sectors * options.align
        return status + len(self.trailer_fields())

    def hex_trailer(self, address: int) -> list[Segment]:
        """The few fields of the trailer that imgtool puts in a HEX file, which it does not fill."""
        trailer = copy.copy(self._image)
        trailer.slot_size = self._options.slot_size
        self._run.segments.clear()
        trailer.save("trailer.hex", address)
        return [*self._run.segments]
