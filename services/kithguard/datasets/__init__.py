"""Labelled sets, tables, splits and metrics."""
