# The glitch campaign. See docs/reference/evidence.md.

.PHONY: glitch

glitch: | setup
	@"$(PYTHON)" -m tools.glitch.campaign $(GLITCH_ARGS)
