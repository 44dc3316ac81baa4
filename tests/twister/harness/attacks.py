"""Ways for an application to change the loaders, or to have a reset start something else.

Each does its groundwork and returns its last command, which the application may not outlive.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .hostile import F407, F429, FREE_RAM, INDICATOR, K64F, LEVEL_0, LEVEL_1

K64F_FPROT_IN_FLASH = 0x408


@dataclass(frozen=True)
class Attack:
    prepare: Callable
    boards: tuple


ATTACKS = {}


def attack(*boards):
    def register(prepare):
        ATTACKS[prepare.__name__] = Attack(prepare, boards or (K64F, F407, F429))
        return prepare

    return register


def protect_first(app):
    """So that the control shows that nWRP alone, without the lock, would not have helped."""
    app.chip_protect(0, 1)


@attack()
def erase(app):
    return "erase", 0


@attack()
def program(app):
    app.poke(FREE_RAM, 0)
    return "program", 0, FREE_RAM


@attack(K64F)
def rewrite_the_configuration_field(app):
    app.poke(FREE_RAM, 0)
    return "program", K64F_FPROT_IN_FLASH, FREE_RAM


@attack()
def unprotect(app):
    if app.board != K64F:
        protect_first(app)
    app.set_protection(0)
    return erase(app)


@attack(F407)
def unprotect_in_the_register(app):
    protect_first(app)
    app.set_protection(0, True)
    return erase(app)


@attack()
def open_as_the_bootloader_does(app):
    app.chip_open(0, 1)
    return erase(app)


@attack(F429)
def invert_the_protection(app):
    protect_first(app)
    app.execute_only(True)
    return erase(app)


@attack()
def erase_the_chip(app):
    return ("erase_all",)


@attack(K64F, F429)
def erase_the_lower_half(app):
    return "erase_half", 0


@attack(F407, F429)
def lower_the_read_protection(app):
    protect_first(app)
    app.set_read_level(LEVEL_1)
    return "set_read_level", LEVEL_0


@attack(K64F, F429)
def swap_the_halves(app):
    app.plant_loader()
    return "swap", INDICATOR, True
