"""Self-contained, accessible HTML reports, and their plots."""
