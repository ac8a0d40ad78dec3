"""Whose certificates are believed."""

import ssl

from phonebrand_shared.settings import Settings


def trust(settings: Settings) -> ssl.SSLContext:
    """The system's authorities, and the operator's own."""
    context = ssl.create_default_context()
    if settings.ca_file:
        context.load_verify_locations(settings.ca_file)
    return context
