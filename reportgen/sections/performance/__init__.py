"""The part on performance."""
