"""Combines picture and lettering into a verdict."""
