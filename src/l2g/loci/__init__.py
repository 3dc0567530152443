"""From any input to checked credible sets."""
