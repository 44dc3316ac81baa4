"""Plumbing that knows no scheme: atomic writes, bounded reads, locks and documents."""
