"""One module for each group of commands. Each imports what it needs only when it runs."""
