# The glitch campaign. See docs/reference/evidence.md.

.PHONY: glitch glitch-first-stage

glitch: $(if $(GLITCH_ARGS),,glitch-first-stage) | setup
	@"$(PYTHON)" -m tools.glitch.campaign $(GLITCH_ARGS)

glitch-first-stage: | setup
	@"$(PYTHON)" -m tools.glitch.first_stage
