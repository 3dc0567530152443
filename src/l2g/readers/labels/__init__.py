"""Causal genes, and the scores that are judged against them."""
