"""Scoring converters and recognizers, and reporting the scores."""
