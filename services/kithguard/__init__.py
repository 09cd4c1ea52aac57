"""Kithguard moderates generated images by the guidelines of the communities they depict."""
