"""Reading a build folder. It may have been copied from another machine, or to another path."""

from __future__ import annotations

import os
import pickle
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml


def read_settings(path: Path) -> dict[str, str]:
    """The NAME=value lines of a .config, or the NAME:TYPE=value lines of a CMakeCache.txt."""
    text = path.read_text(encoding="utf-8", errors="surrogateescape") if path.is_file() else ""
    return dict(re.findall(r'^(\w+)(?::\w+)?="?(.*?)"?$', text, re.MULTILINE))


def is_build(folder: Path) -> bool:
    return (folder / "CMakeCache.txt").is_file()


@dataclass(frozen=True)
class Image:
    """The build folder of one Zephyr application."""

    name: str
    folder: Path

    @property
    def output(self) -> Path:
        return self.folder / "zephyr"

    @cached_property
    def config(self) -> dict[str, str]:
        return read_settings(self.output / ".config")

    def has(self, symbol: str) -> bool:
        return self.config.get(symbol) == "y"

    @property
    def recipe_file(self) -> Path | None:
        """Where the signing commands are, if this module signs the image."""
        signs = self.has("CONFIG_HBS_SIGN") and self.has("CONFIG_BOOTLOADER_MCUBOOT")
        return self.output / "hbs-sign.recipe" if signs or self.has_first_stage else None

    @property
    def has_first_stage(self) -> bool:
        """Whether this is an MCUboot that is itself a signed image."""
        return self.has("CONFIG_BOOT_HBS_FIRST_STAGE")

    def flashed_files(self) -> dict[str, Path]:
        """The files that a runner chooses from, by kind: hex and bin."""
        runners = self.output / "runners.yaml"
        listed = _read_yaml(runners)["config"] if runners.is_file() else {}
        built_in = read_settings(self.folder / "CMakeCache.txt").get("CMAKE_CACHEFILE_DIR")
        return {
            kind: _moved(self.output / name, Path(built_in or self.folder), self.folder)
            for kind in ("hex", "bin")
            if (name := listed.get(f"{kind}_file"))
        }

    def awaits_signing(self) -> bool:
        """The build removes signed files that are out of date, so any that exist are current."""
        files = list(self.flashed_files().values()) if self.recipe_file else []
        return bool(files) and not any(file.is_file() for file in files)

    def flash_address(self) -> int:
        if address := self.config.get("CONFIG_FLASH_BASE_ADDRESS"):
            return int(address, 0)
        return int(self.devicetree().chosen_node("zephyr,flash").regs[0].addr)

    def flash_offset(self) -> int:
        """Where the image starts in flash. A mapped partition has an address and no symbol."""
        if offset := self.config.get("CONFIG_FLASH_LOAD_OFFSET"):
            return int(offset, 0)
        partition = self.devicetree().chosen_node("zephyr,code-partition")
        return int(partition.regs[0].addr) - self.flash_address()

    def devicetree(self) -> Any:
        built_with = read_settings(self.folder / "CMakeCache.txt").get("ZEPHYR_BASE", "")
        for zephyr in filter(None, (built_with, os.environ.get("ZEPHYR_BASE"))):
            sys.path.append(str(Path(zephyr, "scripts/dts/python-devicetree/src")))
        return pickle.loads((self.output / "edt.pickle").read_bytes())


@dataclass(frozen=True)
class Build:
    """A sysbuild with all its images, or the build of a single one."""

    folder: Path
    images: list[Image]
    #: The images that `west flash` programs, in its order.
    flashed: list[Image]

    @classmethod
    def around(cls, folder: Path) -> Build:
        """The build in `folder`, or the sysbuild of which `folder` holds one image."""
        folder = folder.resolve()
        for top in (folder, folder.parent):
            if (top / "domains.yaml").is_file():
                build = cls._sysbuild(top)
                if build.images_in(folder):
                    return build
        image = Image(folder.name, folder)
        return cls(folder, [image], [image])

    @classmethod
    def _sysbuild(cls, top: Path) -> Build:
        listed = _read_yaml(top / "domains.yaml")
        built_in = Path(listed["build_dir"])
        images = {
            domain["name"]: Image(domain["name"], _moved(Path(domain["build_dir"]), built_in, top))
            for domain in listed["domains"]
        }
        return cls(top, list(images.values()), [images[n] for n in listed["flash_order"] or ()])

    def images_in(self, folder: Path) -> list[Image]:
        return [image for image in self.images if folder.resolve() in (self.folder, image.folder)]

    @property
    def is_sysbuild(self) -> bool:
        return self.images[0].folder != self.folder

    @property
    def bootloader(self) -> Image | None:
        return next((image for image in self.images if image.has("CONFIG_MCUBOOT")), None)


def _read_yaml(path: Path) -> Any:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def _moved(path: Path, old: Path, new: Path) -> Path:
    return new / path.relative_to(old) if path.is_relative_to(old) else path
