"""A model's results, period by period, and what changed between them."""
