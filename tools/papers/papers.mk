# The papers' experiments. See docs/reference/papers.md.

.PHONY: papers

papers: | setup
	@"$(PYTHON)" -m tools.papers.table10
	@"$(PYTHON)" -m tools.papers.mbpqs_tables
