"""Genes, what is known of them, and liftover chains."""
