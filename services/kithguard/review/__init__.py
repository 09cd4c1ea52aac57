"""The review queue, its ratings and their retention."""
