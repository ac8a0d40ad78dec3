"""A whole fleet on this machine, behind `up` and `demo`."""
