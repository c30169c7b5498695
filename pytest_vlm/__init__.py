"""Benchmark vision-language models on your own images, as pytest tests."""
