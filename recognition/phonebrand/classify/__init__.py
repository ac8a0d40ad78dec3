"""Scores each brand from the picture."""
