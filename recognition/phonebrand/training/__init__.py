"""Teaches either preset from labelled photos."""
