"""The benchmarks, and the experiments that repeat the papers' tables."""
