"""What the author concludes, and who signs."""
