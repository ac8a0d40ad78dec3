"""What Redis holds about jobs and batches. All of it can be rebuilt from the object store."""
