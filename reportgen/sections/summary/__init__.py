"""The answer on one page, and the same for a reader who is no statistician."""
