"""Assembles the gateway."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from phonebrand.bundle import Bundle
from phonebrand_gateway import jobs, monitoring, problems
from phonebrand_gateway.context import Context
from phonebrand_gateway.serving import Serving
from phonebrand_gateway.waiting import Finishes
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.settings import Settings


def create_app(settings: Settings, built_in: Bundle) -> FastAPI:
    fleet = Fleet(settings)
    fleet.prepare()
    serving = Serving(fleet, built_in)
    finishes = Finishes(fleet)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(work) for work in (finishes.listen(), serving.follow())]
        yield
        for task in tasks:
            task.cancel()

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
    app.include_router(jobs.router)
    app.include_router(monitoring.router)
    problems.answer_errors_as_problems(app)
    return app
