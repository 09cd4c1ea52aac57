"""Guidelines, verdicts, images, errors and settings. No network, database or torch."""
