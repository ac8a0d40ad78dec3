"""Who is calling, what their role allows, and how often."""

import threading
import time
from dataclasses import dataclass
from typing import Annotated, Any

from cachetools import TTLCache
from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from phonebrand_gateway.limits import check_rate
from phonebrand_gateway.problems import Problem
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.keys import Key, Keys, Role, kiosk_name
from phonebrand_shared.store import StoreUnavailable

_REMEMBERED_SECONDS = 5  # the longest that a revoked key goes on working
_THROUGH_OUTAGES_SECONDS = 3600

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@dataclass(frozen=True)
class Identity:
    name: str
    role: Role

    def may_see(self, kiosk: str) -> bool:
        return self.role != "kiosk" or kiosk == self.name

    def acting_for(self, kiosk: str | None) -> str:
        if kiosk and not self.may_see(kiosk):
            raise Problem(403, "forbidden", "A kiosk's key works for that kiosk alone.")
        return kiosk_name(kiosk) if kiosk else self.name


class Doorkeeper:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._known = TTLCache[str, tuple[Key, float]](100_000, _THROUGH_OUTAGES_SECONDS)
        self._lock = threading.Lock()

    def identify(self, secret: str | None) -> Identity:
        if not self._fleet.settings.require_keys:
            return Identity("anonymous", "admin")
        if secret and (key := self._key(secret)):
            check_rate(self._fleet, key)
            return Identity(key.name, key.role)
        detail = "The API key is unknown or revoked." if secret else "An API key is needed."
        raise Problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})

    def _key(self, secret: str) -> Key | None:
        with self._lock:
            key, checked_at = self._known.get(secret, (None, 0))
        if key and time.monotonic() - checked_at < _REMEMBERED_SECONDS:
            return key
        try:
            key = Keys(self._fleet.store).verify(secret)
        except StoreUnavailable:
            if key:
                return key  # Prometheus must be able to report this very outage
            raise
        with self._lock:
            self._known.pop(secret, None)
            if key:
                self._known[secret] = (key, time.monotonic())
        return key


def allowing(*roles: Role) -> Any:
    """A dependency that gives the caller, if that is an admin or has one of the roles."""

    def caller(request: Request, bearer: Bearer) -> Identity:
        doorkeeper: Doorkeeper = request.app.state.doorkeeper
        identity = doorkeeper.identify(bearer.credentials if bearer else None)
        if identity.role not in ("admin", *roles):
            raise Problem(403, "forbidden", f"A {identity.role} key cannot do this.")
        return identity

    return Depends(caller)


Admin = Annotated[Identity, allowing()]
Submitter = Annotated[Identity, allowing("kiosk")]
Reviewer = Annotated[Identity, allowing("reviewer")]
JobReader = Annotated[Identity, allowing("kiosk", "reviewer")]
