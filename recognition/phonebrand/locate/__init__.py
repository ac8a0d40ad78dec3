"""Finds the phone in a wide frame, so that the other stages see it large."""
