"""The part on the data."""
