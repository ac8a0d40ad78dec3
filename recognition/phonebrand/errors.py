"""Errors whose message is written for the user."""


class PhonebrandError(Exception):
    """A fault that one line explains. The command prints it without a traceback."""


class ModelError(PhonebrandError):
    """A model cannot be fetched, converted or loaded."""


class CatalogueError(PhonebrandError):
    """A brand catalogue cannot be used."""


class DataError(PhonebrandError):
    """Labelled photos cannot be used as they are."""


class PhotoError(PhonebrandError):
    """One photo cannot be recognised. `code` is stable, for programs to match on."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
