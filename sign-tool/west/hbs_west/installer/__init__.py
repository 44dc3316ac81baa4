"""Making the image that replaces a fleet's bootloader. bootloader/installer is its code."""
