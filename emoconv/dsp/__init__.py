"""Signal processing without trained weights."""
