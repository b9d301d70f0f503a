"""Coefficients, each predictor's ratios, and the model's equation."""
