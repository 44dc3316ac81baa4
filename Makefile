# Each target installs what it needs. With PYTHON=... it installs nothing and uses that Python.

NATIVE_SOURCES := pyproject.toml setup.py $(wildcard sign-tool/native/*.[ch] sign-tool/native/*/*.[ch] \
	bootloader/hbs/src/*.[ch] bootloader/hbs/src/arch/*/*.[ch] bootloader/hbs/include/hbs/*.h)

.PHONY: help demo test lint setup test-setup clean

help:
	@echo "make demo [FIRMWARE=app.bin]  sign a firmware and verify it on an emulated Cortex-M4"
	@echo "make test                     run the host tests and the emulated ones"
	@echo "make lint                     run the linters and the type checker"
	@echo "CONTRIBUTING.md lists the benchmarks and the long campaigns."

ifneq ($(origin PYTHON),command line)
PYTHON := $(CURDIR)/.venv/bin/python
setup: .venv/.sign-tool
test-setup: .venv/.test
endif

.venv/.demo: scripts/setup $(wildcard scripts/requirements/demo.*)
	@scripts/setup demo
	@touch $@

.venv/.test: .venv/.sign-tool $(wildcard scripts/requirements/test.*)
	@scripts/setup test
	@touch $@

.venv/.sign-tool: .venv/.demo $(NATIVE_SOURCES)
	@echo "Building sign-tool"
	@.venv/bin/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

demo: | setup
	@"$(PYTHON)" -m demo $(if $(FIRMWARE),"$(FIRMWARE)")

test: | test-setup
	"$(PYTHON)" -m pytest -q -n auto --dist loadfile -rs $(PYTEST_ARGS)
	@echo "The Twister suites did not run: they need a Zephyr workspace. See docs/how-to/testing.md."

lint: | test-setup
	"$(PYTHON)" scripts/lint.py

clean:
	rm -rf build .venv

include $(wildcard tools/*/*.mk)
