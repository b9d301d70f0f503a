"""The part on the model."""
