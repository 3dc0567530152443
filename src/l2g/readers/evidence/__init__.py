"""QTLs, links, variant consequences and Open Targets releases."""
