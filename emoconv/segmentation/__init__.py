"""Where speech lies in a recording."""
