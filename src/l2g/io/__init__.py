"""Opening tables, parsing their fields, counting dropped rows, and writing output whole."""
