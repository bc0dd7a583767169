"""Training the model of prominence, from a table of labelled words."""
