# The verifier built for an emulated Cortex-M4. See docs/reference/performance.md.

.PHONY: m4 cut-installer

m4: | setup
	@"$(PYTHON)" -m tools.m4.build

cut-installer: | setup
	@"$(PYTHON)" -m tools.m4.migrations
