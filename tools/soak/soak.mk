# The long campaign on the key ledger. See docs/reference/evidence.md.

.PHONY: soak soak-servers

soak: | test-setup
	"$(PYTHON)" -m tools.soak.campaign $(SOAK_ARGS)
	"$(PYTHON)" -m pytest -q --tall tests/host/state/test_faults.py

soak-servers: | test-setup
	"$(PYTHON)" -m tools.soak.servers $(SOAK_ARGS)
