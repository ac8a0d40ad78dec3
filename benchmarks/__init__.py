"""Measurements of accuracy and speed. docs/measurements.md has the current figures."""
