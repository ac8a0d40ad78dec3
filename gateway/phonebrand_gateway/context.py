"""What the routes of one gateway share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from phonebrand.bundle import Bundle
from phonebrand_gateway.serving import Serving
from phonebrand_gateway.waiting import Finishes
from phonebrand_shared.fleet import Fleet


@dataclass(frozen=True)
class Context:
    fleet: Fleet
    serving: Serving
    finishes: Finishes

    @property
    def bundle(self) -> Bundle:
        """The model that new jobs are pinned to."""
        return self.serving.bundle


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Gateway = Annotated[Context, Depends(_context)]
