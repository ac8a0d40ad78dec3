"""The review queue, and reviewers' answers."""

from typing import Annotated, Literal

from fastapi import APIRouter, Header, Path, Query
from pydantic import Field

from phonebrand.verdict import Record
from phonebrand_gateway.auth import Reviewer, allowing
from phonebrand_gateway.context import Gateway
from phonebrand_gateway.lookup import find_job, unerased
from phonebrand_shared.job import ID_PATTERN, Job, id_from
from phonebrand_shared.review import desk, labels
from phonebrand_shared.review.record import Seat

SeatName = Annotated[str, Path(max_length=64, description="Any name for this window of yours")]
JobId = Annotated[str | None, Query(pattern=ID_PATTERN)]

router = APIRouter(prefix="/v1", tags=["review"])


class Answer(Record, extra="forbid"):
    brand: str | None = Field(max_length=100, description="Null if the photo needs a retake")


class Brands(Record):
    brands: list[str]


@router.put("/jobs/{job_id}/label")
def label(
    job_id: str,
    answer: Answer,
    gateway: Gateway,
    caller: Reviewer,
    if_none_match: Annotated[Literal["*"] | None, Header()] = None,
) -> Job:
    """Set `final_brand`, and tell the kiosk. `If-None-Match: *` spares someone else's answer."""
    fleet, job = gateway.fleet, unerased(find_job(gateway, caller, job_id))
    catalogue = fleet.bundle(job.model).catalogue | gateway.bundle.catalogue
    brand = None if answer.brand is None else labels.known_brand(answer.brand, catalogue)
    return labels.answer(fleet, job, brand, caller.name, may_replace=not if_none_match)


@router.delete("/jobs/{job_id}/label")
def withdraw(job_id: str, gateway: Gateway, caller: Reviewer) -> Job:
    """Take an answer back. An unsure photo returns to the queue."""
    return labels.withdraw(gateway.fleet, unerased(find_job(gateway, caller, job_id)))


@router.put("/review/seats/{seat}")
def take_seat(
    seat: SeatName, gateway: Gateway, caller: Reviewer, job: JobId = None, skip: JobId = None
) -> Seat:
    """The photo that this seat alone is to answer. It is held for 30 s from each request.

    `job` asks for that one, if it is free. `skip` leaves one to the other seats.
    """
    return desk.take_seat(gateway.fleet, id_from(caller.name, seat), job, skip)


@router.delete("/review/seats/{seat}", status_code=204)
def leave_seat(seat: SeatName, gateway: Gateway, caller: Reviewer) -> None:
    """Hand the seat's photo back at once."""
    gateway.fleet.reviews.leave_seat(id_from(caller.name, seat))


@router.get("/brands", dependencies=[allowing("kiosk", "reviewer")])
def brands(gateway: Gateway) -> Brands:
    """Those that the serving model knows."""
    return Brands(brands=list(gateway.bundle.catalogue))
