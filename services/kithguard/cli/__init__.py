"""Commands, and the wiring of each process."""
