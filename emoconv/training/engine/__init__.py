"""Recipes, runs and the one training loop."""
