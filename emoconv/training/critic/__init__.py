"""Losses that the papers do not have: frozen networks listen to what a converter generates."""
