"""The rating scale, the emotions' names, and the target of a conversion."""
