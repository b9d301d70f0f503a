"""The part on validation."""
