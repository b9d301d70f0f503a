"""Measures of risks against outcomes, and their intervals."""
