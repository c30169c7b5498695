"""The JSON API, one subject a file."""
