"""Turns the picture into a vector."""
