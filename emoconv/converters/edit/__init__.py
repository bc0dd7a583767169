"""The edit converter: it learns what emotion changes, and applies that to the real recording."""
