"""Training the recognizers: features through the cache, then the heads."""
