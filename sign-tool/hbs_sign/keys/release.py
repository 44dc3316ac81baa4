"""What an image says about itself, as far as a log and a release policy care."""

from __future__ import annotations

from dataclasses import dataclass

from ..support.document import Fields

BOOTLOADER = "bootloader"


@dataclass(frozen=True)
class Release:
    """Release 0.1.0 logged only the first two fields. All but `image_name` are signed."""

    #: The image hash, in hexadecimal.
    digest: str
    version: str
    security_counter: int | None = None
    #: imgtool's vendor and class IDs, as UUIDs.
    vendor: str | None = None
    image_class: str | None = None
    #: None for the first or only application, or else "image:N" or "bootloader".
    role: str | None = None
    #: What the caller calls this one of a release's several images.
    image_name: str | None = None
    #: Where the header says that the image runs, which tells the images for two slots apart.
    address: int | None = None
    #: The bits of the AES key, if the image is encrypted.
    encryption: int | None = None
    #: A hash of the firmware that is the same with and without encryption.
    firmware: str | None = None

    @property
    def rank(self) -> tuple[int, ...]:
        return version_rank(self.version)

    def to_json(self) -> Fields:
        return {name: value for name, value in vars(self).items() if value is not None}

    def details(self) -> Fields:
        """What a log entry adds to the digest, which it has already."""
        return {name: value for name, value in self.to_json().items() if name != "digest"}


def version_rank(version: str) -> tuple[int, ...]:
    """MAJOR[.MINOR[.REVISION[+BUILD]]] as four numbers. Raises ValueError."""
    parts = tuple(map(int, version.replace("+", ".").split(".")))
    return parts + (0,) * (4 - len(parts))
