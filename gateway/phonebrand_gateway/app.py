"""Assembles the gateway."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from phonebrand.bundle import Bundle
from phonebrand_gateway import (
    batches,
    console,
    drops,
    jobs,
    monitoring,
    overview,
    photos,
    problems,
    review,
)
from phonebrand_gateway.auth import Doorkeeper
from phonebrand_gateway.bodies import BodyLimits
from phonebrand_gateway.context import Context
from phonebrand_gateway.intake import LISTING_SECONDS, Intake
from phonebrand_gateway.serving import Serving
from phonebrand_gateway.waiting import Finishes
from phonebrand_shared.chores import Turns, every
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.registry import FOLLOW_SECONDS
from phonebrand_shared.settings import Settings


def create_app(settings: Settings, built_in: Bundle) -> FastAPI:
    fleet = Fleet(settings)
    fleet.prepare()
    serving = Serving(fleet, built_in)
    finishes = Finishes(fleet)
    every(FOLLOW_SECONDS, serving.follow_promotions)
    if settings.accept_drops:
        intake = Intake(fleet, lambda: serving.bundle.version)
        every(LISTING_SECONDS, intake.take_announced)
        Turns(fleet.redis).every(LISTING_SECONDS, intake.take_listed, "take_drops")

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        listening = asyncio.create_task(finishes.listen())
        yield
        listening.cancel()

    # The OpenAPI page is given API keys, so its scripts come from here and not from a CDN.
    app = FastAPIOffline(
        title="phonebrand",
        summary="A photo of a phone's back goes in, and its brand comes back.",
        version=version("phonebrand"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
        responses=problems.DOCUMENTED,
    )
    app.state.context = Context(fleet, serving, finishes)
    app.state.doorkeeper = Doorkeeper(fleet)
    for routes in (jobs, photos, drops, batches, review, monitoring, overview, console):
        app.include_router(routes.router)
    console.mount(app)
    app.add_middleware(BodyLimits)
    problems.answer_errors_as_problems(app)
    return app
