"""Errors, results, source analysis, value encoding, digests and storage."""
