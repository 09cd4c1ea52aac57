"""Measures how a guideline does on labelled examples."""
