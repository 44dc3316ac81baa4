"""The options that `sign` takes over from imgtool."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..image import imgtool
from ..image.options import ImageOptions
from ..support.inputs import read_limited

HELPS = {
    "version": "The image's version: MAJOR[.MINOR[.REVISION[+BUILD]]].",
    "header_size": "The room for the header, at least 32 bytes.",
    "pad_header": "Put room for the header in front. Never for a zephyr.bin, which has that room.",
    "slot_size": "The slot that image and trailer must fit; the secondary one if they differ.",
    "align": "The flash's write size.",
    "max_align": "The largest write size of either slot, if that is above 8.",
    "max_sectors": "The sectors that the trailer has room for; 128 by default.",
    "overwrite_only": "Size the trailer for upgrades that overwrite and do not swap.",
    "pad": "Fill the slot and end it with the trailer, which asks for an upgrade.",
    "confirm": "As --pad, and mark the image as confirmed.",
    "test": "As --pad, and mark the image for a trial boot.",
    "erased_val": "The value of erased flash; 0xff by default.",
    "hex_addr": "The address of the image in a HEX output.",
    "load_addr": "The address in RAM that the image is loaded to.",
    "rom_fixed": "The address in flash that the image is linked for.",
    "non_bootable": "Mark the image as not to be booted. It may then hold an ELF or an image.",
    "security_counter": "The counter against downgrades: a number, or `auto` from the version.",
    "dependencies": 'The least versions of other images: "(IMAGE,VERSION), ...".',
    "boot_record": "Add a record for measured boot, with this role of up to 12 characters.",
    "vid": "The vendor: a UUID or a domain name.",
    "cid": "The image class: a UUID or a name.",
    "custom_tlv": "Add a protected TLV: its tag, then text or 0x and hex digits. May be repeated.",
    "custom_tlv_file": "Add a protected TLV: its tag, then the file to hold. May be repeated.",
    "encrypt": "Encrypt the payload for this classical public key.",
    "encrypt_keylen": "The bits of the AES key; 128 by default.",
    "clear": "With --encrypt, leave the payload plain, for the bootloader to encrypt in a swap.",
    "save_enctlv": "Size the trailer for a bootloader that saves the wrapped key, not the AES key.",
    "hmac_sha": "The hash for wrapping the AES key. 512 needs an X25519 key.",
    "public_key_format": "Put the classical key's hash in the image (the default), or all of it.",
    "pad_sig": "Pad an ECDSA signature to a fixed size, for MCUboot before 1.5.",
    "vector_to_sign": "Sign nothing: write the digest, or what it is the hash of, to OUTFILE.",
    "user_sha": "The image hash. With a hash-based key it is SHA-256.",
    "is_pure": "Sign the image and not its hash. Classical keys only.",
    "compression": "Compress the payload. Classical keys only.",
    "endian": "The target's byte order. With a hash-based key it is little.",
}


def image_options(given: dict[str, Any]) -> ImageOptions:
    """Turn what imgtool's options parsed into ImageOptions."""
    converted = {
        "align": int(given["align"]),
        "max_align": given["max_align"] and int(given["max_align"]),
        "erased_val": int(given["erased_val"] or "0xff", 0),
        "encrypt_keylen": int(given["encrypt_keylen"]),
        "dependencies": imgtool.dependency_pairs(given["dependencies"]),
        "vector_check": not given["no_vector_check"],
        "size_check": not given["no_size_check"],
        "sha": given["user_sha"],
        "pure": given["is_pure"],
        "custom_tlvs": _custom_tlvs(given),
    }
    values: dict[str, Any] = given | converted
    return ImageOptions(**{f.name: values[f.name] for f in dataclasses.fields(ImageOptions)})


def _custom_tlvs(given: dict[str, Any]) -> dict[int, bytes]:
    try:
        entries = [(int(tag, 0), _tlv_value(text)) for tag, text in given["custom_tlv"]]
        entries += [(int(tag, 0), read_limited(Path(f))) for tag, f in given["custom_tlv_file"]]
    except ValueError:
        raise UsageError(
            "--custom-tlv and --custom-tlv-file take a number as the tag, "
            "and after 0x a value takes pairs of hex digits"
        ) from None
    if len(dict(entries)) < len(entries):
        raise UsageError("--custom-tlv and --custom-tlv-file give the same tag twice")
    return dict(entries)


def _tlv_value(text: str) -> bytes:
    return bytes.fromhex(text[2:]) if text.startswith("0x") else text.encode()
