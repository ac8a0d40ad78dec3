"""What the routes of one gateway share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from phonebrand.bundle import Bundle
from phonebrand_gateway.waiting import Finishes
from phonebrand_shared.fleet import Fleet


@dataclass(frozen=True)
class Context:
    fleet: Fleet
    bundle: Bundle  # the model that new jobs are pinned to
    finishes: Finishes


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Gateway = Annotated[Context, Depends(_context)]
