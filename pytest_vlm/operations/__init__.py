"""What is done to run folders after the fact, and to a machine before a run."""
