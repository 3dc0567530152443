"""From summary statistics or lead variants to credible sets."""
