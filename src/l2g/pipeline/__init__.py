"""The steps of a run in order, and the shards that it is cut into."""
