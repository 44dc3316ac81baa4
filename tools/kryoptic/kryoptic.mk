# The tests against a real PKCS#11 token. See docs/how-to/hsm.md.

.PHONY: test-pkcs11

KRYOPTIC ?= build/kryoptic

$(KRYOPTIC)/libkryoptic_pkcs11.so: tools/kryoptic/install
	@echo "Building Kryoptic in $(KRYOPTIC)"
	@tools/kryoptic/install "$(KRYOPTIC)"

# Python loads an OpenSSL first, so it has to be the one that Kryoptic needs.
test-pkcs11: $(KRYOPTIC)/libkryoptic_pkcs11.so | test-setup
	KRYOPTIC_LIBRARY="$(abspath $<)" LD_LIBRARY_PATH="$(abspath $(KRYOPTIC))/libraries/lib" \
		"$(PYTHON)" -m pytest -q -rs tests/pkcs11
