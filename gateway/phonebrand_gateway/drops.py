"""Presigned uploads, straight to the incoming bucket."""

import unicodedata
import uuid

from fastapi import APIRouter
from pydantic import Field

from phonebrand.files import is_litter
from phonebrand.verdict import Record
from phonebrand_gateway.auth import Submitter
from phonebrand_gateway.context import Gateway
from phonebrand_gateway.problems import Problem
from phonebrand_shared.incoming import Incoming, Upload
from phonebrand_shared.job import LONGEST_NAME
from phonebrand_shared.layout import relative_path

_LONGEST_BYTES = 250  # with .json, what MinIO can hold

router = APIRouter(prefix="/v1/uploads", tags=["jobs"])


class UploadRequest(Record, extra="forbid"):
    name: str | None = Field(default=None, description="A new one by default")
    reference: str | None = Field(default=None, max_length=LONGEST_NAME)
    kiosk: str | None = Field(default=None, max_length=LONGEST_NAME, description="For admins")


@router.post("")
def presign(gateway: Gateway, caller: Submitter, request: UploadRequest | None = None) -> Upload:
    """A form that lets its holder drop one name into the incoming bucket, within the size limit."""
    fleet, request = gateway.fleet, request or UploadRequest()
    if not fleet.settings.accept_drops:
        raise Problem(404, "not_found", "This fleet takes no bucket drops.")
    name = relative_path(request.name or uuid.uuid4().hex)
    if {"Cc", "Cs"} & set(map(unicodedata.category, name)):
        raise Problem(422, "invalid_name", "A name is Unicode text, without control characters.")
    if len(name.encode()) > _LONGEST_BYTES:
        raise Problem(422, "invalid_name", f"A name has at most {_LONGEST_BYTES} bytes.")
    if is_litter(name):
        raise Problem(422, "invalid_name", "A drop of that name is discarded as a system file.")
    incoming = Incoming(fleet.store, fleet.settings)
    return incoming.presign(caller.acting_for(request.kiosk), name, request.reference)
