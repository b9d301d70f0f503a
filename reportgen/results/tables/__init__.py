"""The tables that more than one section reads, or that the verdict, privacy or the history reads."""
