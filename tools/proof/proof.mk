# The proof that the verifier has no undefined behaviour. See docs/reference/evidence.md.

.PHONY: prove

prove: | test-setup
	@"$(PYTHON)" -m tools.proof.prove $(PROVE_ARGS)
