"""What listeners rated: stored, and scored."""
