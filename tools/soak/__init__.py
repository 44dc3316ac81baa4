"""The campaign that kills signers at random."""
