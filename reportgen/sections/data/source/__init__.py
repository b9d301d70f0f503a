"""Where the data came from, how it was read, and what became of every row."""
