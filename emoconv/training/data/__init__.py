"""Drawing, augmenting and caching training clips."""
