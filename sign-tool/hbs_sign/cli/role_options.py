"""The options that say what an image is for, which `sign` and `verify` share."""

from __future__ import annotations

import click

role_option = click.option(
    "--role",
    type=click.Choice(["application", "bootloader"]),
    help="What the image is to a device with a trust list; an application by default.",
)
image_number_option = click.option(
    "--image-number",
    metavar="N",
    type=int,
    help="Which of a device's applications it is, as in the right image:N; 0 by default.",
)
