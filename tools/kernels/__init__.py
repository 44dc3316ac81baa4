"""Generators of assembly for the verifier."""
