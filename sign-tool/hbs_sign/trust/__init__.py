"""Trust lists: their source, their bytes, and the rules for signing and carrying them."""
