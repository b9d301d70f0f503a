"""Running a spec, writing its files, and what follows: history, batches and verification."""
