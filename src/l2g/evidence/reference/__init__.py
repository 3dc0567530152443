"""Evidence prepared once: fetching it, building a folder from it, and reading that folder."""
