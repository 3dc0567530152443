"""Credible sets and lead variants."""
