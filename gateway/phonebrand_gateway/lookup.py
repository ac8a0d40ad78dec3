"""Finds the job that a path names, if the caller may see it."""

import re

from phonebrand_gateway.auth import Identity
from phonebrand_gateway.context import Context
from phonebrand_gateway.problems import Problem
from phonebrand_shared.job import ID_PATTERN, Job


def find_job(gateway: Context, caller: Identity, job_id: str) -> Job:
    job = gateway.fleet.find(job_id) if re.fullmatch(ID_PATTERN, job_id) else None
    if job is None or not caller.may_see(job.kiosk):
        raise Problem(404, "job_not_found", "There is no such job.")
    return job


def unerased(job: Job) -> Job:
    if job.is_erased:
        raise Problem(404, "job_erased", "The job has been erased.")
    return job
