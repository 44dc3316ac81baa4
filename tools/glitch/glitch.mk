# The glitch campaign. See docs/security.md.

.PHONY: glitch

glitch: | setup
	@"$(PYTHON)" -m tools.glitch.campaign $(GLITCH_ARGS)
