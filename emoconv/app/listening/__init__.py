"""A blind listening test: made from files, and served."""
