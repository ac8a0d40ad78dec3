"""Reads the lettering and matches it to brands."""
