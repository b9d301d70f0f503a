"""How the rows were sampled, and what follows for errors, tests, folds and resamples."""
