"""Self-contained, accessible HTML pages, and the tables and plots in them."""
