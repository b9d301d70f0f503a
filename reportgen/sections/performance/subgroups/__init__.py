"""Discrimination and calibration by group or by period."""
