"""The pytest front."""
