"""A stream between sound devices, and conversion over HTTP and a WebSocket."""
