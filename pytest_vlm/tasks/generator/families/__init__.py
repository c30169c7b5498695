"""One family a file. Each has `scenes(dealer)`, which yields them from easy to hard."""
