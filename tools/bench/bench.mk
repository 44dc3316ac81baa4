# The benchmarks. See docs/reference/performance.md.

.PHONY: bench bench-signer bench-ledger bench-server fit-cycles

bench: m4
	@"$(PYTHON)" -m tools.bench.verifier

bench-signer: | test-setup
	@"$(PYTHON)" -m tools.bench.signer $(BENCH_ARGS)

bench-ledger: | test-setup
	@"$(PYTHON)" -m tools.bench.ledger

fit-cycles: | setup
	@"$(PYTHON)" -m tools.bench.fit_cycles

bench-server: | test-setup
	@"$(PYTHON)" -m tools.bench.server $(BENCH_ARGS)
