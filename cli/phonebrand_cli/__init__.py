"""The `phonebrand` command."""
