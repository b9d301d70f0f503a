"""The part on diagnostics of the fit."""
