"""The demo and the listening test, in the browser."""
