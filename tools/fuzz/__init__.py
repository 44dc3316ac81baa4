"""The fuzzers of the verifier."""
