"""Request -> Reply."""
