"""The primary model against its challengers, always on the same rows."""
