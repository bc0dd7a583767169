"""A blind listening test: its design, its ratings and its server."""
