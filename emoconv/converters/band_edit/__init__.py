"""The `edit` models that 0.3.0 trained: unit-based prosody, and a filter of 20 bands."""
