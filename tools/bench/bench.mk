# The benchmarks. See docs/reference/performance.md.

.PHONY: bench bench-signer bench-ledger fit-cycles

bench: m4
	@"$(PYTHON)" -m tools.bench.verifier

bench-signer: | test-setup
	@"$(PYTHON)" -m tools.bench.signer $(BENCH_ARGS)

bench-ledger: | test-setup
	@"$(PYTHON)" -m tools.bench.ledger

fit-cycles: | setup
	@"$(PYTHON)" -m tools.bench.fit_cycles
