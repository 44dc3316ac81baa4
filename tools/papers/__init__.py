"""Experiments that repeat the papers. Nothing here goes into sign-tool or a bootloader."""
