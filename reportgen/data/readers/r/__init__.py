"""R's data files."""
