"""Summary statistics, and the LD panels that go with them."""
