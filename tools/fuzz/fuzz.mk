# The long fuzzing campaign. See docs/reference/evidence.md.

.PHONY: fuzz

fuzz: | test-setup
	@"$(PYTHON)" -m tools.fuzz.fuzz $(FUZZ_ARGS)
