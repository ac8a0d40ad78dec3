"""Batches: many photos of the store, run as one."""
