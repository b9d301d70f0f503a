"""Where a file comes from: a path, a URL, an object store or the built-in examples."""
