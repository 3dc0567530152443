"""A run in the PEGASUS standard for predicted effector genes: a list, an evidence matrix and their metadata."""
