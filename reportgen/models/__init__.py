"""Predictors, which turn rows into risks, and the learners that make them."""
