"""The proof that the verifier has no undefined behaviour."""
