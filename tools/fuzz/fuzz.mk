# The long fuzzing campaign. See docs/security.md.

.PHONY: fuzz

fuzz: | test-setup
	@"$(PYTHON)" -m tools.fuzz.fuzz $(FUZZ_ARGS)
