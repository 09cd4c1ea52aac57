"""Queues questions for an engine, and turns its answers into harm scores."""
