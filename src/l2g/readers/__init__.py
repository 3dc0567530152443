"""File formats, grouped by what they hold. Each reader returns a checked table."""
