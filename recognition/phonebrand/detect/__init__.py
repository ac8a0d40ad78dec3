"""Finds the lettering."""
