"""Who is calling, and which jobs are theirs to see."""

import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from phonebrand_gateway.context import Gateway
from phonebrand_gateway.problems import Problem
from phonebrand_shared.keys import Key, Keys
from phonebrand_shared.store import Store

_REMEMBERED_SECONDS = 5  # the longest that a revoked key goes on working

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@dataclass(frozen=True)
class Identity:
    name: str
    is_admin: bool

    def may_act_for(self, kiosk: str) -> bool:
        return self.is_admin or kiosk == self.name

    def acting_for(self, kiosk: str | None) -> str:
        if kiosk and not self.may_act_for(kiosk):
            raise Problem(403, "forbidden", "A kiosk's key works for that kiosk alone.")
        return kiosk or self.name


def _identify(gateway: Gateway, bearer: Bearer) -> Identity:
    if not gateway.fleet.settings.require_keys:
        return Identity("anonymous", is_admin=True)
    period = time.monotonic() // _REMEMBERED_SECONDS
    if bearer and (key := _verify(gateway.fleet.store, bearer.credentials, period)):
        return Identity(key.name, is_admin=key.role == "admin")
    detail = "The API key is unknown or revoked." if bearer else "An API key is needed."
    raise Problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})


@lru_cache(maxsize=4096)
def _verify(store: Store, secret: str, period: float) -> Key | None:
    return Keys(store).verify(secret)


Caller = Annotated[Identity, Depends(_identify)]


async def admin_only(caller: Caller) -> None:
    if not caller.is_admin:
        raise Problem(403, "forbidden", "This needs an admin key.")
