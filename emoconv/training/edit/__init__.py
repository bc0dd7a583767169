"""Training the edit converter: its style by regression, then its envelope network."""
