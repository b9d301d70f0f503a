"""The columns that a spec needs, read from each of its sources."""
