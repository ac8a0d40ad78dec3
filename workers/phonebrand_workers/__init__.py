"""Celery workers: one generic task that runs any stage, and the sweeper."""
