# The verifier built for an emulated Cortex-M4. See docs/reference/performance.md.

.PHONY: m4

m4: | setup
	@"$(PYTHON)" -m tools.m4.build
