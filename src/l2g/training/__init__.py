"""Labels, folds, fitting, the search for settings, and metrics."""
