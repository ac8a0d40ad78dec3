"""Requests that the fleet turns down. `code` is stable, for programs to match on."""

from phonebrand.errors import PhonebrandError


class Refusal(PhonebrandError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Conflict(Refusal):
    """It does not fit what has happened already."""


class Unusable(Refusal):
    """It names something that cannot be used."""
