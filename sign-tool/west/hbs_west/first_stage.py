"""Signing MCUboot for a first stage, when `west hbs-sign` was asked for the whole build."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from .builds import Image
from .keys import is_public
from .lists import FACTORY_LIST, Claim
from .recipe import Recipe
from .signing import Signing, take_options

#: These say how to reach a key. Any other option describes the application, and is not passed on.
KEY_OPTIONS = ("--passphrase-file", "--state", "--scheme", "--signer-cache", "--signer-command")


def pending_recipe(image: Image) -> Recipe | None:
    """None if MCUboot is signed as it stands, which then costs nothing."""
    assert image.recipe_file
    recipe = Recipe.read(image.recipe_file)
    return None if recipe.is_signed() else recipe


def signing_beside(
    recipe: Recipe, application: Signing, args: argparse.Namespace
) -> Signing | None:
    """With the application's key if that may sign bootloaders, or else with the build's."""
    claim, factory = Claim(right="bootloader"), recipe.folder / FACTORY_LIST
    hash_based = (key for key in application.named if not key.is_classical)
    options = ["--release"] * (args.release or "--release" in args.options)
    options += ["--dry-run"] * application.is_dry_run
    if key := next((key for key in hash_based if not claim.fault(factory, key)), None):
        option = "--key" if key in application.given else "--fix-sig-pubkey"
        return Signing(
            recipe, [*options, f"{option}={key.name}", *_only(args.options, KEY_OPTIONS)]
        )
    # What the options say of the application's key may not hold for another.
    if not application.named and application.recipe.key == recipe.key:
        options += _only(args.options, KEY_OPTIONS)
    elif is_public(recipe.key):
        return None
    return Signing(recipe, options)


def _only(words: Sequence[str], names: Sequence[str]) -> list[str]:
    taken = vars(take_options(words, *names)[0])
    return [f"{name}={value}" for name in names for value in taken[name[2:].replace("-", "_")]]
