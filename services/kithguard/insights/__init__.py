"""What ratings say about a guideline."""
