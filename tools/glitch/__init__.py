"""The campaign that skips one instruction at a time in the verifier."""
