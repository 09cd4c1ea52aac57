"""Learns detectors from labelled examples."""
