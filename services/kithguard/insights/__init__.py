"""Explains ratings: where raters agree, whose view differs, what they write, and what a guideline misses."""
