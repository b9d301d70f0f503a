"""What a column holds: numbers, dates or categories, decided from all of its values."""
